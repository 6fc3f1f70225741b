"""200 random genomes on each ARFF file in a folder: valid probabilities, or a stated limit."""

import sys
from pathlib import Path

import numpy as np

from sklearn_hhdt import HeadDTClassifier

sys.path.insert(0, str(Path(__file__).parent.parent))
import study

genomes = np.random.default_rng(0).integers([15, 2, 5, 101, 4, 7, 3, 6, 101], size=(200, 9))
for data in study.load(sys.argv[1]):
    n_refused = 0
    for genome in genomes:
        try:
            model = HeadDTClassifier.from_genome(genome, random_state=0).fit(data.data, data.target)
        except ValueError as error:
            if "limit" not in str(error):
                raise
            n_refused += 1
        else:
            proba = model.predict_proba(data.data)
            assert (proba >= 0).all()
            np.testing.assert_allclose(proba.sum(axis=1), 1)
    print(f"{data.name}: {len(genomes) - n_refused} valid, {n_refused} past a limit", flush=True)
