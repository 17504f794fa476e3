use std::collections::HashMap;

enum Token { Number(f64), Word(String) }

fn main() {
    let mut seen: HashMap<String, u128> = HashMap::new();
    let tokens = std::env::args().map(|a| a.parse().map(Token::Number).unwrap_or(Token::Word(a)));
    for token in tokens {
        match token {
            Token::Number(x) => println!("{}", x.sqrt()),
            Token::Word(w) => *seen.entry(w).or_default() += 1,
        }
    }
    println!("{:?}", seen);
}
