struct signal {
  float *samples;
  int count;
};

void amplify(struct signal *s, float gain) {
  for (int i = 0; i < s->count; i++)
    s->samples[i] *= gain;
}

float energy(const float *samples, int count) {
  float sum = 0;
  for (int i = 0; i < count; i++)
    sum += samples[i] * samples[i];
  return sum;
}
