"""The command: ``python -m benchmarks``."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from . import breadth, features, own_file, results, targets

SUITES = {
    "peers": targets.peers,
    "kernels": targets.kernels,
    "growth": targets.growth,
    "million": targets.million,
    "startup": targets.startup,
    "features": features.features,
}


def main() -> int:
    if sys.argv[1:2] == ["file"]:
        return own_file.main(sys.argv[2:])
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description="Time gwpca beside its peers, and check that the answers agree. Run nothing "
        "else meanwhile. Exits with 1 if a floor is missed or an answer differs.",
        epilog="To compare with GWmodel on your own data: python -m benchmarks file --help",
    )
    names = [*SUITES, "breadth"]
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--seed", type=int, default=0, help="of the simulated data")
    parser.add_argument("--out", type=Path, default=Path("benchmark-results"), help="a folder")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"no such suite: {', '.join(unknown)}")
    options.out.mkdir(parents=True, exist_ok=True)

    environment, rows = results.environment(), []
    with (options.out / "results.md").open("w", encoding="utf-8") as page:

        def say(text: str) -> None:
            for stream in (sys.stdout, page):
                print(text, file=stream, flush=True)

        say("; ".join(f"{name}: {fact}" for name, fact in environment.items()))
        for suite in options.suites or names:
            say(f"\n## {suite}\n")
            if suite == "breadth":
                for line in breadth.table(options.seed):
                    say(line)
                continue
            say(results.HEADER)
            for row in SUITES[suite](options.seed):
                rows.append(row.without_answers())
                say(row.markdown())
    record = {"environment": environment, "seed": options.seed, "rows": [asdict(r) for r in rows]}
    (options.out / "results.json").write_text(json.dumps(record, indent=1, default=bool), "utf-8")
    results.draw_scaling(rows, options.out / "scaling.png")
    return 0 if all(row.holds for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
