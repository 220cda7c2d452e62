"""Reading and writing metrics as people type them."""

import pytest

from metrics import InputError
from metrics.measures.registry import REGISTRY
from metrics.measures.spec import parse_spec, write_spec
from metrics.study.settings import Settings
from tests.families.studies import specs


def parse(text, **settings):
    return parse_spec(text, Settings.of(**settings))


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("ndcg", "ndcg@7"),
        (" NDCG ( Gain = EXP , ) @ 5 ", "ndcg(gain=exp)@5"),
        ("Hit-Rate@ALL", "hit_rate@all"),
        ("rbp(gain=graded,p=.50)", "rbp(p=0.5,gain=graded)@7"),
        ("gini(correction=YES)", "gini(correction=true)@7"),
        ("rmse", "rmse"),
        ("rmse@3", "rmse@3"),
        ("r_precision@all", "r_precision"),
        ("kendall", "kendall"),
        ("kendall(on=list)", "kendall(on=list)@7"),
        ("attribute_share(column=Genre,value='Rock, Pop')", 'attribute_share(column=Genre,value="Rock, Pop")@7'),
    ],
)
def test_spellings(text, written):
    assert str(parse(text, k=7)) == written


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("f1", "f"),
        ("success", "hit_rate"),
        ("ap", "map"),
        ("ndmp", "ndpm"),
        ("novelty", "self_information"),
        ("list_personalization", "self_information"),
        ("srdp", "serendipity"),
        ("personalization", "inter_user_diversity"),
    ],
)
def test_aliases(alias, name):
    assert parse(alias) == parse(name)


def test_every_key_reads_back_as_the_same_spec_under_another_preset():
    for text in specs(3):
        spec = parse(text)
        assert parse(spec.key, preset="trec_eval", k=99) == spec


@pytest.mark.parametrize("value", ["Sci-Fi", "a,b", 'say "hi"', "it's (x=1)@2", " padded "])
def test_any_text_can_be_a_value(value):
    assert parse(write_spec("attribute_share", 5, column="c", value=value)).options["value"] == value


def test_labels():
    assert parse("ndcg(gain=exp)@5").label == "nDCG@5 (gain exp)"
    assert parse("auc@all").label == "Truncated AUC (whole list)"


def test_directions():
    lower = "mae mse rmse log_loss brier ndpm e_measure time_to_hit unserendipity gini ils miscalibration view_gini"
    lower += " blocked_count blocked_rate blocked_user_rate unknown_rate rsp reo"
    neither = "familiarity average_popularity head_share mid_share tail_share transition entropy_diversity"
    neither += " effective_sample_size logged_reward"
    signs = dict.fromkeys(lower.split(), -1) | dict.fromkeys([*neither.split(), "attribute_share"], 0)
    assert {name: parse(name).sign for name in REGISTRY} == dict.fromkeys(REGISTRY, 1) | signs


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "Cannot read"),
        ("ndcg(gain=exp", "Cannot read"),
        ("ndgc@10", "Did you mean ndcg"),
        ("ndcg(exp)", "name=value"),
        ("ndcg(gian=exp)", "Did you mean gain"),
        ("mrr(p=1)", "It takes none"),
        ("ndcg(gain=square)", "linear | exp | binary"),
        ("ndcg(gain=exp,gain=exp)", "twice"),
        ("ndcg(ideal=k)", "gain=binary"),
        ("rbp(p=1)", "a number, at least 0 and below 1"),
        ("hlu(half_life=1)", "above 1"),
        ("hlu(neutral=nan)", "'nan'. Give a number."),
        ("aip(points=2.5)", "a whole number"),
        ("confidence(neighbors=1e30)", "at most 1,000,000"),
        ("attribute_share(column=genre)", "both column= and value="),
        ("target_rate(item=a,column=b,value=c)", "item= alone"),
        ("ndcg@0", "from 1 to"),
        ("ndcg@2.5", "from 1 to"),
        ("ndcg@1000001", "from 1 to"),
        ("ctr@10", "takes no cut-off"),
        ("spearman@10", "takes no cut-off"),
    ],
)
def test_refusals_say_why(text, said):
    with pytest.raises(InputError) as refusal:
        parse(text)
    assert said in str(refusal.value)
