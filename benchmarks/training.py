"""`qwbot train` as users run it, by the wall clock."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.cases import SIZES
from benchmarks.results import Row, unless
from qwbot.project.schema import TASKS

THREADS_EFFORT = 0.2
PASS_HAND_S = 5
COMPILING = "Compiling"


def _beside_hand(bench: Bench, task: str, effort: float) -> Row:
    result = bench.qwbot("train", bench.project(task, min(1, effort)).path).result
    score, hand = result["score"], result["baselines"]["hand"]
    detail = f"{score:.1f} against {hand:.1f}, after {result['seconds']:.1f} s"
    return Row(f"Score after {PASS_HAND_S} s, beside `hand`", task, score / hand, "x", detail, 1)


def default_training(bench: Bench) -> Iterator[Row]:
    bench.run("patrol")  # So that nothing is left to compile
    for task in TASKS:
        done = bench.qwbot("train", bench.project(task).path)
        steps, learning_s = done.result["steps"], done.result["seconds"]
        detail = f"{learning_s:.1f} s of it learning from {steps / 1e6:.0f} M steps"
        yield Row("Default `train`", task, done.wall_s, "s", detail, at_most=15)
        yield Row("Default `train`, peak memory", task, done.peak_mb, "MB", at_most=500)
        if task == "patrol":
            yield _beside_hand(bench, task, PASS_HAND_S / learning_s)


def two_cores(bench: Bench) -> Iterator[Row]:
    bench.run("patrol")
    for case in SIZES:
        path = bench.project(case, THREADS_EFFORT).path
        one, two = (bench.qwbot("train", path, "--threads", threads) for threads in (1, 2))
        doubt = unless(one.result["sha256"] == two.result["sha256"], "the tables differ")
        one_s, two_s = one.result["seconds"], two.result["seconds"]
        detail = f"{two_s:.1f} against {one_s:.1f} s of learning"
        yield Row("Two cores, beside one", case, one_s / two_s, "x", detail, 1.7, doubt=doubt)
        what = f"`train` at effort {THREADS_EFFORT}"
        yield Row(what, case, two.wall_s, "s", f"{two.peak_mb:.0f} MB at most")


def first_run(bench: Bench) -> Iterator[Row]:
    empty = {"NUMBA_CACHE_DIR": str(bench.new_folder())}
    cold, warm, edited = (
        bench.qwbot("train", bench.project(case, 0.01).path, **empty)
        for case in ("patrol", "patrol", "small")
    )
    doubt = unless(COMPILING in cold.notes, "it gave no message")
    doubt = doubt or unless(cold.result["sha256"] == warm.result["sha256"], "the tables differ")
    extra_s, detail = cold.wall_s - warm.wall_s, f"{cold.peak_mb:.0f} MB at most"
    yield Row("First run, extra time", "patrol", extra_s, "s", detail, at_most=20, doubt=doubt)
    again = edited.notes.count(COMPILING)
    yield Row("Compiling again for another project", "small", again, "times", at_most=0)
