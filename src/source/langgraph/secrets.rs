//! Tells a secret from an enum's member. A subclass of `SecretStr` is stored just like one: a class and a string.

use crate::value::Value;
use crate::value::literal::Call;

/// Their objects are stored as one string too, often of hex digits, and none is a secret.
const STANDARD_MODULES: [&str; 3] = ["builtins", "pathlib", "uuid"];

/// Longer than any word or version in a name such as `gpt-4o-mini-2024-07-18`.
const SHORTEST_RANDOM_RUN: usize = 16;

/// `package` is the top-level one of a serialised Python class. A printed object has none: Python masks as it prints.
pub fn is_secret(call: &Call, package: Option<&str>) -> bool {
    let [held] = call.arguments.as_slice() else { return false };
    let may_be_subclass = package.is_some_and(|package| !STANDARD_MODULES.contains(&package));
    is_named_as_secret(&call.class, held)
        || may_be_subclass && held.as_str().is_some_and(|text| has_random_run(text) || is_url_with_password(text))
}

fn is_named_as_secret(class: &str, held: &Value) -> bool {
    let class = class.to_lowercase();
    let is_no_word = |text: &str| text.len() >= 20 || text.contains(|c: char| c.is_ascii_digit());
    let may_be_key = ["key", "token", "credential"].iter().any(|word| class.trim_end_matches("str").ends_with(word));
    ["secret", "password", "passphrase", "apikey"].iter().any(|word| class.contains(word))
        || may_be_key && held.as_str().is_some_and(is_no_word)
}

fn has_random_run(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        run.len() >= SHORTEST_RANDOM_RUN && run.contains(char::is_numeric) && run.contains(char::is_alphabetic)
    })
}

fn is_url_with_password(text: &str) -> bool {
    let user = text.split_once("://").and_then(|(_, rest)| Some(rest.split_once('@')?.0));
    user.is_some_and(|user| user.contains(':'))
}
