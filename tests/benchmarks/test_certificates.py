"""How tight, how slow and how large the certificates of whole fits are."""

from time import process_time

import numpy as np

import reference
from fdro import RobustClassifier, certify
from tests.benchmarks.test_weight_sets import SETTINGS, four_groups

# The arguments of the estimator, and whether the rows are grouped.
PROBLEMS = [
    *(({"rho": 1.92, "k": k}, False) for k in (0, 1, 2)),
    *(({"radius": radius}, False) for radius in (0, 0.1, 0.5)),
    ({"radius": 0.1, "k": 1}, False),
    ({"share": 0.5}, False),
    *(({"radius": radius}, True) for radius in (0.1, np.inf)),
    ({"loss": "hinge", "rho": 1.92}, False),
    ({"loss": "hinge", "radius": 0.1}, False),
    ({"loss": "hinge", "share": 0.5}, False),
]
FIGURES = {
    "the checked gap, as a share of the objective": 2e-6,
    "seconds to certify and save": None,
    "seconds to check": 5,
    "megabytes in the file": None,
}


def measured(data, arguments, grouped, file):
    groups = four_groups(data) if grouped else None
    model = RobustClassifier(**arguments, **SETTINGS).fit(data.X, data.y, sample_group=groups)
    start = process_time()
    certify(model, data.X, data.y, sample_group=groups).save(file)
    saved = process_time()
    checked = reference.check_certificate(file, data.X, data.y, sample_group=groups)
    assert checked.lower <= model.objective_ <= checked.upper + 1e-12
    gap = checked.gap / checked.upper
    return gap, saved - start, process_time() - saved, file.stat().st_size / 1e6


def test_certificates_of_default_fits(adult, tmp_path, figure):
    file = tmp_path / "certificate.json"
    largest = np.max([measured(adult, *problem, file) for problem in PROBLEMS], axis=0)
    for (name, target), value in zip(FIGURES.items(), largest, strict=True):
        figure(f"Of {len(PROBLEMS)} certificates, {adult.name}: {name}", value, at_most=target)
