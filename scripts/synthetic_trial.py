#!/usr/bin/env python3
"""Writes a made-up trial, trial.csv, and its protocol, protocol.toml, into the current folder."""

import argparse
import csv
import random

# For each severity and age group: the share of people, and the chance of recovery without and with the drug.
STRATA = {
    ("mild", "under 65"): (0.30, 0.70, 0.50),
    ("mild", "65 and over"): (0.20, 0.60, 0.45),
    ("moderate", "under 65"): (0.15, 0.50, 0.50),
    ("moderate", "65 and over"): (0.15, 0.35, 0.55),
    ("severe", "under 65"): (0.10, 0.20, 0.60),
    ("severe", "65 and over"): (0.10, 0.10, 0.45),
}

PROTOCOL = """\
epsilon = 2.0
expected-participants = {people}

[treatment]
column = "arm"
treated = ["drug"]
control = ["placebo"]

[outcome]
column = "recovered"
success = ["yes"]
failure = ["no"]
skip = ["unknown"]

[[stratum]]
column = "severity"
levels = ["mild", "moderate", "severe"]

[[stratum]]
column = "age"
cuts = [65]
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=60_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    with open("protocol.toml", "x") as protocol, open("trial.csv", "x", newline="") as trial:
        protocol.write(PROTOCOL.format(people=arguments.people))
        writer = csv.writer(trial)
        writer.writerow(["severity", "age", "arm", "recovered"])
        for stratum in rng.choices(list(STRATA), [values[0] for values in STRATA.values()], k=arguments.people):
            treated = rng.random() < 0.5
            outcome = "yes" if rng.random() < STRATA[stratum][1 + treated] else "no"
            age = rng.randint(30, 64) if stratum[1] == "under 65" else rng.randint(65, 95)
            writer.writerow(
                [stratum[0], age, "drug" if treated else "placebo", outcome if rng.random() > 0.01 else "unknown"]
            )
    welfare = sum(share * max(means) for share, *means in STRATA.values())
    gain = sum(share * abs(control - treated) / 2 for share, control, treated in STRATA.values())
    print(f"wrote trial.csv and protocol.toml; the true welfare is {welfare:.4f}, and the true gain {gain:.4f}")


if __name__ == "__main__":
    main()
