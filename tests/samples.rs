//! Each sample run shows what it is meant to, and nothing else.

mod audit;

use audit::{findings, in_project, rows};
use boardwatch::samples::SAMPLES;

fn meant_findings(name: &str) -> Vec<&'static str> {
    match name {
        "typo" => vec!["error unknown_field rooom rooms"],
        "lost-write" => vec!["error lost_write coste lector"],
        "refused-write" => vec!["note conflict coste lector"],
        "forgotten-reducer" => vec!["warning dropped pool critic"],
        "busy-run" => [
            &["warning dropped sources researcher", "error lost_write draft copydesk"][..],
            &["note conflict front_page layout"; 8],
            &["error unknown_field headlne copydesk", "warning wrong_writer headline layout"],
            &["error lost_write stories_filed archivist"],
        ]
        .concat(),
        _ => vec![],
    }
}

#[test]
fn each_sample_has_exactly_its_findings() {
    for sample in SAMPLES {
        let path = in_project(&format!("sample-runs/{}.jsonl", sample.name));
        assert_eq!(findings(&path), meant_findings(sample.name), "{}", sample.name);
    }
}

#[test]
fn the_lost_write_sample_ends_on_the_loss() {
    let path = in_project("sample-runs/lost-write.jsonl");
    assert_eq!(rows("check", &path)[0]["seq"], rows("log", &path).last().unwrap()["seq"]);
    assert_eq!(rows("state", &path)[0]["coste"], "120 euros");
}

#[test]
fn every_step_of_a_lesson_has_a_caption_that_fits() {
    for sample in SAMPLES.iter().filter(|sample| sample.name != "busy-run") {
        for line in sample.log.lines().filter(|line| !line.starts_with(r#"{"fields""#)) {
            let entry: serde_json::Value = serde_json::from_str(line).unwrap();
            assert!(entry["note"].as_str().is_some_and(|note| (20..=130).contains(&note.len())), "{line}");
        }
    }
}
