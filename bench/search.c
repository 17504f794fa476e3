// Counts a word in standard input. The inner loop is short and leaves early, so there is little to gain.
#include <stdio.h>
#include <string.h>

static char text[4096];
static int length;

int matches(const char *word, int size) {
  int found = 0;
  for (int at = 0; at + size <= length; at++) {
    int i = 0;
    while (i < size && text[at + i] == word[i])
      i++;
    found += i == size;
  }
  return found;
}

int main(void) {
  static const char *words[] = {"loop", "the", "moves", "never"};
  length = fread(text, 1, sizeof text, stdin);
  for (int w = 0; w < 4; w++) {
    int found = 0;
    for (int repeat = 0; repeat < 20; repeat++)
      found = matches(words[w], strlen(words[w]));
    printf("%s %d\n", words[w], found);
  }
  return 0;
}
