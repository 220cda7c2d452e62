"""`explain`, and `--derive`."""


def test_explain_counts_the_misses_and_says_why_it_tried_nothing(recscope):
    ran = recscope("explain", "study", "-m", "ndcg@1", "--format", "json")
    nothing = dict.fromkeys(["no-list", "below-cutoff", "new-item", "never-listed", "other"], 0)
    assert ran.json["misses"] == {
        "good": nothing | {"below-cutoff": 1},
        "poor": nothing | {"below-cutoff": 1, "new-item": 2},
    }
    assert ran.json["remedies"] == [] and "40 scored users" in ran.err


def test_a_derived_system_is_explained_like_any_other(recscope):
    ran = recscope("explain", "study", "--derive", "both=fallback(poor,good)", "--system", "both")
    assert "both misses 67% of the liked items" in ran.out and "too far down" in ran.out
    refused = recscope("explain", "study", "--derive", "both=fuse(poor,god)")
    assert refused.status == 2 and "--derive cannot make 'both'. There is no system 'god'" in refused.err
