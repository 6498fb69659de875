import fuzzing
import pytest


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("target", fuzzing.TARGETS)
def test_a_damaged_file_is_refused_or_works(target, tmp_path):
    seeds = range(300 if target in ("picture", "message") else 25)
    assert {fuzzing.outcome(target, seed, tmp_path) for seed in seeds} == {"refused", "worked"}
