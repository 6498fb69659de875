import multiprocessing
import os
import shutil
import socket

import pytest
from footage import footage, labelled_bag, taught, untimed, write_coco

import contour_localiser as cl
from contour_localiser.api import evaluating
from contour_localiser.cli.main import main


@pytest.fixture(scope="module")
def model():
    return taught()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def bags(tmp_path):
    """Three bags, and their labels."""
    made = [labelled_bag(tmp_path / f"run{k}", count=5 + k, seed=k) for k in range(3)]
    return tuple(map(list, zip(*made, strict=True)))


def results(evaluation):
    sources = evaluation.document["sources"]
    each = [(s["name"], s["error"], untimed(s["summary"]), s["worst"]) for s in sources]
    return untimed(evaluation.summary), each


@pytest.mark.parametrize("track", [False, True])
def test_processes_give_the_serial_results(bags, model, track):
    serial = cl.evaluate(bags[0], model, bags[1], track=track)
    assert (serial.summary["frames"], serial.summary["hit_rate"]) == (18, 1)
    assert results(cl.evaluate(bags[0], model, bags[1], track=track, jobs=2)) == results(serial)
    assert not multiprocessing.active_children()


def test_a_cluster_gives_the_serial_results(bags, model):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    next(bags[0][1].glob("*.mcap")).write_bytes(b"broken")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        spread = cl.evaluate(bags[0], model, bags[1], scheduler=cluster.scheduler_address)
    assert [bool(run.error) for run in spread.runs] == [False, True, False]
    assert results(spread) == results(cl.evaluate(bags[0], model, bags[1], resume=False))


def test_a_scheduler_that_is_not_there_is_named(bags, model):
    pytest.importorskip("distributed", reason="needs the dask extra")
    import dask

    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        deaf.bind(("127.0.0.1", 0))
        for address in ("127.0.0.1", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"):
            with pytest.raises(cl.LocaliserError, match="cannot reach the Dask scheduler"):
                cl.evaluate(bags[0], model, scheduler=address)


def test_one_file_labels_several_bags_by_folder(bags, model, tmp_path, caplog):
    names = {f"run{k}/000001.png": list(footage(seed=k))[1][1] for k in (0, 2)}
    evaluation = cl.evaluate(bags[0], model, write_coco(tmp_path / "all.json", names))
    assert [len(run.verdicts) for run in evaluation.runs] == [1, 0, 1]
    assert evaluation.summary["outline_error_px"] < 0.5 and "no labels for" in caplog.text
    assert cl.evaluate(bags[0][2], model, tmp_path / "all.json").summary["labelled_frames"] == 1
    with pytest.raises(cl.InputError, match="labels several sources"):
        cl.evaluate(bags[0][1], model, tmp_path / "all.json")


def test_a_broken_bag_costs_only_itself(bags, model, tmp_path, capsys):
    model.save(tmp_path / "m")
    next(bags[0][0].glob("*.mcap")).write_bytes(b"broken")
    words = ["evaluate", *bags[0], "-m", tmp_path / "m", "--jobs", 2, "--report", tmp_path / "r"]
    assert main(list(map(str, words))) == 1
    printed = capsys.readouterr()
    assert printed.err.count("\n") == 1 and "run0" in printed.err
    assert ["Frames", "13"] in [line.split() for line in printed.out.splitlines()]
    assert "is not a ROS 1, SQLite or MCAP bag" in (tmp_path / "r").read_text()


def test_a_worker_that_dies_costs_only_its_source(bags, model, monkeypatch):
    wait = evaluating.spreading.wait

    def kill_one_then_wait(pipes):
        monkeypatch.setattr(evaluating.spreading, "wait", wait)
        multiprocessing.active_children()[0].kill()
        return wait(pipes)

    monkeypatch.setattr(evaluating.spreading, "wait", kill_one_then_wait)
    errors = [run.error for run in cl.evaluate(bags[0], model, jobs=2).runs if run.error]
    assert errors == ["the process that read it ended with -9"]


def attempt(sources, models, truth, stop_at=None, **changes):
    """The evaluation, or None if it was interrupted; and how many sources it opened."""
    opened = []

    def progress(items, total, unit):
        opened.append(total)
        if len(opened) == stop_at:
            raise KeyboardInterrupt
        return items

    try:
        return cl.evaluate(sources, models, truth, progress=progress, **changes), len(opened)
    except KeyboardInterrupt:
        return None, len(opened)


def test_an_interrupted_run_resumes_and_then_leaves_nothing(bags, model, cache):
    whole, _ = attempt(bags[0], model, bags[1])
    assert attempt(bags[0], model, bags[1], stop_at=3) == (None, 3)
    resumed, opened = attempt(bags[0], model, bags[1])
    assert opened == 1 and results(resumed) == results(whole)
    assert not list(cache.rglob("*.npz"))


@pytest.mark.parametrize("change", ["model", "labels", "bag", "search", "scoring", "mode", "cache"])
def test_nothing_stale_is_resumed(bags, model, change, cache, tmp_path):
    sources, labels, path = bags[0][:2], bags[1][:2], tmp_path / "m"
    model.save(path)
    attempt(sources, path, labels, stop_at=2)
    [kept] = cache.rglob("*.npz")
    if change == "model":
        taught(max_scale=2).save(path)
    elif change == "labels":
        write_coco(labels[0], {"000000": []})
    elif change == "bag":  # With its old date, as `cp -p` leaves it.
        file = next(sources[0].glob("*.mcap"))
        before = file.stat()
        shutil.copyfile(next(labelled_bag(tmp_path / "x", count=5, seed=7)[0].glob("*.mcap")), file)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif change == "cache":
        kept.write_bytes(kept.read_bytes()[:100])
    changes = {"search": {"seed": 1}, "scoring": {"hit_iou": 0.9}, "mode": {"track": True}}
    assert attempt(sources, path, labels, **changes.get(change, {}))[1] == 2
