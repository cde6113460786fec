"""Numbers from NumPy, polars and Arrow mean what Python's own do."""

import ldp_welfare as lw
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

DESIGN = {"d": 8, "epsilon": 0.3, "n": 1e5}
SCALARS = [np.float32(0.3), np.array(0.3, np.float32), np.array(0.3), pa.scalar(0.3), pa.scalar(0.3, pa.float32())]
LISTS = [pl.Series([0.3], dtype=pl.Float32), pa.array([0.3], pa.float32()), pa.chunked_array([[0.3]])]


def predicted(**design):
    return lw.sweep(grid=DESIGN | design, patterns="ties", estimators="plug-in", replicates=0)


@pytest.mark.parametrize("epsilon", SCALARS + LISTS)
def test_a_number_is_as_it_prints_in_a_grid_and_in_a_condition(epsilon):
    results = predicted(epsilon=epsilon)
    assert results.summary["epsilon"].to_list() == [0.3]
    assert lw.table(results, where={"epsilon": epsilon}).height == 1


@pytest.mark.parametrize("epsilon", SCALARS)
def test_a_number_is_as_it_prints_in_an_option(epsilon):
    assert set(lw.risk(**DESIGN | {"epsilon": epsilon})["epsilon"]) == {0.3}


def test_a_float32_that_could_be_two_whole_numbers_is_refused():
    for call in (predicted, lambda **design: lw.risk(**DESIGN | design)):
        with pytest.raises(ValueError, match="too coarse to tell 1073741800 from 1073741824"):
            call(n=np.float32(2**30))
    assert predicted(n=np.float32(1e10)).summary["n"].to_list() == [10**10]


def test_a_whole_float_is_a_count_and_a_masked_item_is_not_a_number():
    assert lw.risk(**DESIGN, groups=4.0).equals(lw.risk(**DESIGN, groups=4))
    with pytest.raises(ValueError, match="epsilon"):
        predicted(epsilon=np.ma.array([0.3, 0.5], mask=[False, True]))
