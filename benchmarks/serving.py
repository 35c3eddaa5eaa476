"""Many clients at once on one `weebill serve`. Each request asks about a locker of its own."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import openai
from report import median, write_lines


@contextmanager
def served(*arguments: object) -> Iterator[tuple[str, int]]:
    """The address and the process id."""
    command = [sys.executable, "-m", "weebill", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (address := process.stdout.readline().strip()):
                sys.exit("The server did not start.")
            yield address.partition("#")[0], process.pid
        finally:
            process.terminate()


def megabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1e3


def ask(client: openai.OpenAI, question: str, stream: bool) -> tuple[str, str]:
    """The content and the reasoning."""
    messages = [{"role": "user", "content": question}]
    reply = client.chat.completions.create(model="weebill", messages=messages, stream=stream)
    parts = [chunk.choices[0].delta for chunk in reply] if stream else [reply.choices[0].message]
    content, reasoning = (
        "".join(getattr(part, name, None) or "" for part in parts)
        for name in ("content", "reasoning_content")
    )
    return content, reasoning


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    for name, default in (("clients", 16), ("requests", 200), ("jobs", 2), ("queue", 16)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--out", type=Path, help="a file for each request's outcome")
    options = parser.parse_args()
    numbers = random.Random(0).sample(range(10_000, 100_000), options.requests)
    codes = {f"K{index:04}": str(number) for index, number in enumerate(numbers)}
    rows: list[dict] = []

    def request(index: int, locker: str) -> None:
        started = time.perf_counter()
        outcome, wait = attempt(index, locker)
        seconds = round(time.perf_counter() - started, 3)
        rows.append({"id": locker, "outcome": outcome, "seconds": seconds, "mb": round(megabytes(pid))})
        time.sleep(wait)

    def attempt(index: int, locker: str) -> tuple[str, float]:
        """The outcome, and how long the server asks this client to stay away."""
        question = f"What is the code of locker {locker}?"
        try:
            content, reasoning = ask(client, question, stream=index % 2 == 1)
        except openai.RateLimitError as refusal:
            return "refused with 429", float(refusal.response.headers["Retry-After"])
        except openai.APIError as error:
            return f"FAILED: {error}", 0
        answer = content.partition("\n")[0]
        # A model may misread its evidence, but it can't know a code that it was never shown.
        unseen = [code for code in codes.values() if code in answer and code not in reasoning]
        if question not in reasoning or unseen:
            return "FAILED: another client's reply", 0
        return "answered rightly" if codes[locker] in answer else "answered wrongly by the model", 0

    with tempfile.TemporaryDirectory() as docs:
        for locker, code in codes.items():
            Path(docs, f"{locker}.txt").write_text(f"The code of locker {locker} is {code}.")
        limits = ("--jobs", options.jobs, "--queue", options.queue)
        with served("--docs", docs, "--model", options.model, *limits) as (address, pid):
            http = openai.DefaultHttpxClient(trust_env=False)
            client = openai.OpenAI(base_url=f"{address}v1", api_key="none", max_retries=0, http_client=http)
            started = time.perf_counter()
            with ThreadPoolExecutor(options.clients) as pool:
                list(pool.map(request, range(len(codes)), codes))
            elapsed = time.perf_counter() - started

    print(f"{options.requests} requests from {options.clients} clients in {elapsed:.1f} s")
    write_lines(options.out, rows)
    outcomes = Counter(row["outcome"] for row in rows)
    for outcome, count in outcomes.most_common():
        print(f"{outcome}: {count}, in {median([r['seconds'] for r in rows if r['outcome'] == outcome])} s")
    quarters = [str(rows[(len(rows) - 1) * quarter // 4]["mb"]) for quarter in range(5)]
    print(f"Server's memory in MB, at the first answer and after each quarter: {', '.join(quarters)}")
    sys.exit(any(outcome.startswith("FAILED") for outcome in outcomes))


if __name__ == "__main__":
    main()
