"""Every use of a private name of Numba, scikit-learn, joblib or pandas.

Look here first when a new version of one of them fails.
"""
