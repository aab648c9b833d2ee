import os

from oncobench.numba_cache import prepare_numba_cache


def test_index_is_deleted_only_if_it_predates_a_source(tmp_path):
    modification_times = {
        "fast/caller.py": 100,
        "models/weka/callee.py": 300,
        "fast/__pycache__/caller.stale.nbi": 200,
        "fast/__pycache__/caller.fresh.nbi": 400,
    }
    for name, seconds in modification_times.items():
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (seconds, seconds))
    prepare_numba_cache(tmp_path)
    assert [path.name for path in tmp_path.rglob("*.nbi")] == ["caller.fresh.nbi"]
