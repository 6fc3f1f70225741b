from sklearn_hhdt._search.data.cache import Cache


def test_a_full_cache_forgets_what_was_used_least_recently():
    cache = Cache(25_000)
    cache.put("first", 1, 10_000)
    cache.put("second", 2, 10_000)
    cache.get("first")
    cache.put("third", 3, 10_000)
    assert [cache.get(key) for key in ("first", "second", "third")] == [1, None, 3]
