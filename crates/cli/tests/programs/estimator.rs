//! A user's program for the tests: the plug-in with its 90% Wald interval, or a variation on it.
//!
//! Its first argument is `wald`, `no-interval`, `varying` or `random`. A second one names a file with a number to
//! add to each answer. It also reads two files that no command names: `shift`, with another such number, and `fault`,
//! with a way to misbehave where d is 7. It logs its starts in `starts`, and its headers in `batches`.

use std::fs::{self, OpenOptions};
use std::io::{self, BufRead, Read, Write};
use std::process::{self, Command};
use std::time::Duration;

/// The standard normal's 95% quantile.
const QUANTILE: f64 = 1.644_853_626_951_472_2;
const FAULTY_D: f64 = 7.0;
/// Longer than any test, and short enough that a failed one leaves nothing for long.
const LINGER_SECONDS: u64 = 90;

fn log(file: &str, line: &str) -> io::Result<()> {
    OpenOptions::new().create(true).append(true).open(file)?.write_all(format!("{line}\n").as_bytes())
}

fn number_in(file: &str) -> f64 {
    fs::read_to_string(file).map_or(0.0, |text| text.trim().parse().expect("the file holds a number"))
}

fn field(header: &str, key: &str) -> f64 {
    let (_, rest) = header.split_once(&format!("\"{key}\":")).expect("the header has the key");
    rest.split([',', '}']).next().unwrap_or_default().trim().parse().expect("its value is a number")
}

/// The raw estimate and the Wald radius.
fn plug_in(header: &str, sums: &[f64]) -> (f64, f64) {
    let [d, delta, baseline, evaluation] =
        ["d", "delta", "baseline_block", "evaluation_block"].map(|key| field(header, key).max(f64::MIN_POSITIVE));
    let sizes: f64 = sums[1..=d as usize].iter().map(|sum| sum.abs()).sum();
    let raw = 0.5 + (sums[0] / baseline + sizes / evaluation) / (2.0 * delta);
    (raw, QUANTILE * (1.0 / baseline + d / evaluation).sqrt() / (2.0 * delta))
}

fn write(output: &mut impl Write, answers: &[[f64; 3]], fault: &str) -> io::Result<()> {
    let mut answers = answers.to_vec();
    match fault {
        "infinite" => answers[1][0] = f64::INFINITY,
        "nan" => answers[1][0] = f64::NAN,
        "crossed" => answers[1].swap(1, 2),
        "one-end" => answers[1][2] = f64::NAN,
        "some-intervals" => answers[1][1..].fill(f64::NAN),
        "short" | "short-exit" => drop(answers.pop()),
        _ => {}
    }
    let mut bytes: Vec<u8> = answers.iter().flatten().flat_map(|number| number.to_le_bytes()).collect();
    match fault {
        "print-before" => bytes = [b"fitting the model\n", &bytes[..]].concat(),
        // As long as one answer, so that the numbers after it stay in step.
        "print-24-bytes" => bytes = [b"fitting the model again\n", &bytes[..]].concat(),
        "print-after" => bytes.extend(b"done\n"),
        _ => {}
    }
    output.write_all(&bytes)?;
    output.flush()
}

fn main() -> io::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let shift = number_in("shift") + arguments.get(2).map_or(0.0, |file| number_in(file));
    let planned_fault = fs::read_to_string("fault").unwrap_or_default();
    log("starts", &process::id().to_string())?;
    let (mut input, mut output, mut header) = (io::stdin().lock(), io::stdout().lock(), String::new());
    while input.read_line(&mut header)? > 0 {
        log("batches", header.trim_end())?;
        let fault = if field(&header, "d") == FAULTY_D { planned_fault.as_str() } else { "" };
        if !fault.is_empty() {
            (0..500).for_each(|line| eprintln!("chatter {line}."));
            eprintln!("my last words");
        }
        if fault == "crash-unread" {
            process::exit(3);
        }
        let width = field(&header, "width") as usize;
        let mut bytes = vec![0; 8 * width * field(&header, "replicates") as usize];
        input.read_exact(&mut bytes)?;
        let sums: Vec<f64> = bytes.as_chunks().0.iter().map(|number| f64::from_le_bytes(*number)).collect();
        let answer = |sums: &[f64]| {
            let (raw, radius) = plug_in(&header, sums);
            let (raw, radius) = match arguments[1].as_str() {
                "no-interval" => (raw, f64::NAN),
                "varying" => (raw, radius * (1.0 + sums[1].abs() % 5.0)),
                "random" => (raw + field(&header, "seed") * 1e-12, radius),
                _ => (raw, radius),
            };
            [raw + shift, raw + shift - radius, raw + shift + radius]
        };
        match fault {
            "crash" => process::exit(3),
            "quit" => return Ok(()),
            "hang" => {
                let mut child = Command::new("sleep").arg(LINGER_SECONDS.to_string()).spawn()?;
                log("hanging", &format!("{} {}", process::id(), child.id()))?;
                child.wait()?;
            }
            _ => {}
        }
        write(&mut output, &sums.chunks(width).map(answer).collect::<Vec<_>>(), fault)?;
        match fault {
            "short-exit" => return Ok(()),
            "print-late" => {
                std::thread::sleep(Duration::from_millis(200));
                writeln!(output, "done")?;
            }
            _ => {}
        }
        header.clear();
    }
    Ok(())
}
