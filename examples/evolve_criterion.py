"""Evolve a split criterion on some wide tables, and try it on others of the same kind."""

from sklearn.datasets import make_classification

from sklearn_hhdt import ESCGESearch, EvolvedSplitTreeClassifier, compare

studies = [
    make_classification(60, 200, n_informative=5, n_redundant=15, random_state=s) for s in range(8)
]

# By default a rival must beat gain ratio consistently; "all" takes the best score as it stands.
search = ESCGESearch(population_size=30, n_generations=5, selection="all", random_state=0)
print("Evolved:", search.fit(studies[:4]).best_criterion_.simplify())

methods = {
    "evolved": search.best_estimator_,
    "gain ratio": EvolvedSplitTreeClassifier(),
    "sums of 10": EvolvedSplitTreeClassifier(max_terms=10),
}
print(compare(methods, studies[4:], random_state=0).scores.round(3))
