use super::*;

#[test]
fn printed_forms_read_as_json() {
    for (printed, json) in [
        (
            r"{'a': None, 1: True, 'b': (1, 'x'), 'c': {2}, 'd': ('y',)}",
            r#"{"a":null,"1":true,"b":[1,"x"],"c":[2],"d":["y"]}"#,
        ),
        (
            r"Quote(cents=950, tags=frozenset({'x'}), tier=<Tier.GOLD: 'gold'>)",
            r#"{"cents":950,"tags":["x"],"tier":"gold"}"#,
        ),
        ("[nan, inf, -inf, NaN, -Infinity]", r#"["NaN","Infinity","-Infinity","NaN","-Infinity"]"#),
        (r#"['it\'s', "\ud83c\udf0a \ud83c", '\x1b\U0001f30a']"#, r#"["it's","🌊 �","\u001b🌊"]"#),
        ("datetime.datetime(2025, 3, 1, 12, 0, tzinfo=datetime.timezone.utc)", r#""2025-03-01T12:00:00+00:00""#),
        ("{'k': 'one '\n      'two'}", r#"{"k":"one two"}"#),
        (
            "{ node: { list: [ 'a', [Object] ], m: AIMessage { id: 1 } } }",
            r#"{"node":{"list":["a","[Object]"],"m":{"id":1}}}"#,
        ),
        (
            r"[b'\x00', <a.B object at 0x7f>, SecretStr('hunter2')]",
            r#"["b'\\x00'","<a.B object at 0x7f>","**********"]"#,
        ),
    ] {
        assert_eq!(parse(printed).map(|value| value.to_string()).as_deref(), Ok(json), "{printed}");
    }
}

#[test]
fn a_literal_cut_anywhere_is_unfinished() {
    let whole = r#"{"a": [1.5e3, -2, true, null], 'é': P(x='\u00e9\n', y=<T.A: 1>)}"#;
    for (cut, _) in whole.char_indices() {
        assert_eq!(parse(&whole[..cut]), Err(Error::Unfinished), "{}", &whole[..cut]);
    }
}

#[test]
fn the_start_of_a_literal_reads_at_any_budget() {
    let whole = r#"{"a": [1, "two\n", {"é": "三三三"}], "b": null}"#;
    for budget in 0..whole.len() + 2 {
        assert!(parse_start(whole, budget).unwrap().is_object(), "{budget}");
    }
    assert_eq!(parse_start(whole, 13).unwrap().to_string(), r#"{"a":[1,"tw"]}"#);
}

#[test]
fn prose_and_runaway_nesting_are_refused() {
    assert_eq!(parse("[updates] x"), Err(Error::Unexpected));
    assert_eq!(parse("{\"a\": \"b\"\n\"c\": 1}"), Err(Error::Unexpected));
    assert_eq!(parse(&"[".repeat(100_000)), Err(Error::TooDeep));
}
