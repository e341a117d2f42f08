//! Random keys, mouse events, sizes and changes to the log.

use std::time::{Duration, Instant};

use boardwatch::samples::SAMPLES;
use boardwatch::screen::keys::{BINDINGS, NAMED};
use crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use crate::driver::{Driver, Scratch};

fn random_line(rng: &mut fastrand::Rng, seq: &mut u64) -> String {
    let values = [
        "1",
        "-2.5e300",
        "NaN",
        "null",
        "\"\"",
        "\"潮汐\\n\\u001b[1m é\"",
        "[]",
        "[1,[2,{\"a\":\"[t] x\"}]]",
        "{\"k\":{\"j\":1},\"\":0}",
    ];
    let extras = [
        "",
        ",\"base\":0",
        ",\"op\":\"append\"",
        ",\"op\":\"add\"",
        ",\"op\":\"merge\"",
        ",\"op\":\"delete\"",
        ",\"op\":\"read\"",
        ",\"accepted\":false,\"base\":1",
        ",\"superstep\":1",
        ",\"run\":\"r\"",
    ];
    *seq = if rng.u8(..40) == 0 { 0 } else { *seq + 1 };
    let (seq, value) = (seq.saturating_sub(rng.u64(..12) / 10 * 3), values[rng.usize(..values.len())]);
    match rng.u8(..30) {
        0 => "{\"seq\": 1, \"wri\n".into(),
        1 => "other output\n".into(),
        2 => format!("{{\"state\":{{\"f0\":{value}}}}}\n"),
        3 => "{\"fields\":[\"f1\",\"never\"]}\n".into(),
        _ => format!(
            "{{\"seq\":{seq},\"writer\":\"写{}\",\"field\":\"f{}\",\"value\":{value}{}}}\n",
            rng.u8(..9),
            rng.u8(..3) * rng.u8(..9),
            extras[rng.usize(..extras.len())]
        ),
    }
}

fn random_event(rng: &mut fastrand::Rng) -> Event {
    let keys: Vec<&str> = BINDINGS
        .iter()
        .flat_map(|binding| binding.keys)
        .map(|key| key.0)
        .chain(["1", "海", "(", "Enter", "Esc"])
        .collect();
    let kinds = [
        MouseEventKind::Down(MouseButton::Left),
        MouseEventKind::Drag(MouseButton::Left),
        MouseEventKind::ScrollUp,
        MouseEventKind::ScrollDown,
    ];
    let key = keys[rng.usize(..keys.len())];
    match (rng.u8(..40), NAMED.iter().find(|named| named.0 == key)) {
        (0, _) => Event::Paste("a\x1b\n海".into()),
        (1..8, _) => Event::Mouse(MouseEvent {
            kind: kinds[rng.usize(..4)],
            column: rng.u16(..130),
            row: rng.u16(..45),
            modifiers: KeyModifiers::NONE,
        }),
        (_, Some(named)) => Event::Key(named.1.into()),
        _ => Event::Key(KeyCode::Char(if key == "Space" { ' ' } else { key.chars().next().unwrap() }).into()),
    }
}

#[test]
fn a_storm_never_panics_and_never_draws_a_control() {
    let seeds = std::env::var("STORM_SEEDS").map_or(SAMPLES.len(), |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let (mut rng, mut seq) = (fastrand::Rng::with_seed(seed as u64), 400);
        let log = Scratch::with(SAMPLES[seed % SAMPLES.len()].log);
        let mut driver = Driver::file(&log.path, (80, 24));
        for _ in 0..400 {
            match rng.u8(..100) {
                0 => std::fs::write(&log.path, random_line(&mut rng, &mut seq)).unwrap(),
                1..20 => log.append(&random_line(&mut rng, &mut seq)),
                20..24 => driver.terminal.backend_mut().resize(rng.u16(1..14), rng.u16(1..8)),
                24..34 => driver.terminal.backend_mut().resize(rng.u16(1..130), rng.u16(1..45)),
                34..38 => driver.app.tick(Instant::now() + Duration::from_secs(rng.u64(..3))),
                _ => (0..rng.u8(1..4)).for_each(|_| _ = driver.app.handle(&random_event(&mut rng))),
            }
            driver.draw();
            assert!(
                !driver.buffer().content.iter().any(|cell| cell.symbol().contains(char::is_control)),
                "seed {seed}"
            );
        }
    }
}
