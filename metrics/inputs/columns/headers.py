"""The names that the field gives its columns. Each role has tiers of names, and an earlier tier wins."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

Tiers = tuple[frozenset[str], ...]


def _tiers(*tiers: str) -> Tiers:
    return tuple(frozenset(tier.split()) for tier in tiers)


def _ids(nouns: str, endings: str = "id") -> str:
    return " ".join(f"{noun}{ending}" for noun in nouns.split() for ending in endings.split())


_PEOPLE = "customer cust client visitor member account reviewer viewer reader listener buyer shopper person profile"
_THINGS = (
    "movie product article book song track video game news doc document content recipe business anime artist album "
    "film show course job ad listing offer post poi venue app passage hotel restaurant parent"
)
_INDEX = "idx index key no num number code"
_PREDICTED = "prediction predictions pred preds predicted est estimate predictedrating predrating ratingpred ypred yhat"
_SCORE = "scores predictedscore predscore predictionscore relevancescore recscore modelscore rankingscore finalscore"
_CHANCE = "probability prob proba logit confidence similarity sim"
_TRUE = "rui truerating actual actualrating ytrue true truth groundtruth"

USER = _tiers(
    "user userid iduser",
    f"uid usr {_ids(_PEOPLE)} {_ids('user', 'uuid hash')}",
    f"{_PEOPLE} users userids username qid queryid topicid {_ids('user customer', _INDEX)}",
    "query topic targetitemid sourceitem sourceitemid seeditem seeditemid queryitem queryitemid",
    "session sessionid playlistid pid",
    "request " + _ids("request req impression list slate search"),
)
REQUEST = _tiers(
    f"request {_ids('request req', 'id uuid ' + _INDEX)}",
    _ids("impression impr list slate search query pageview recommendation serving", "id uuid idx key no number")
    + " qid",
    f"session {_ids('session', 'id uuid ' + _INDEX)} usersession sessid visitid sequenceid seqid",
    "impression query slate",
)
ITEM = _tiers(
    "item itemid iditem docno",
    f"iid {_ids(_THINGS)} recommendeditem recommendeditemid recitem recitemid",
    f"sku skuid asin isbn aid mid did corpusid stockcode {_ids('item product movie', _INDEX)}",
    f"{_THINGS.removesuffix(' parent')} parentasin trackuri",
)
LISTS = _tiers(
    "items itemids itemlist itemidlist recs recommendations recommendeditems recommendeditemids recommended reco recos "
    f"recitems reclist recommendation rec topk topn topitems topkitems ranking rankeditems {_ids(_THINGS, 's ids')}",
    f"{_PREDICTED} predicteditems relevant relevantitems groundtruth truth actual labels history list",
)
TIME = _tiers(
    "time timestamp",
    "datetime ts eventtime eventtimestamp unixtime unixtimestamp unixreviewtime epoch timems timestampms tstamp",
    "date createdat created ratedat tdat eventdate reviewtime lastwatchdt dt",
)
ARMS = _tiers(
    "variant arm",
    f"bucket variation {_ids('variant variation arm', 'id name')}",
    f"{_ids('ab abtest test exp experiment treatment', 'group variant arm')}",
    "group groupname groupid",
    "treatment condition version",
)
NAMES: dict[str, Tiers] = {
    "user": USER,
    "item": ITEM,
    "score": _tiers("score", _SCORE, _PREDICTED, _CHANCE, "rating ratings", "relevance weight value"),
    "rank": _tiers("rank", "ranks ranking rnk itemrank recrank predictedrank predrank", "position pos", "order slot"),
    "snapshot": _tiers("snapshot", "snapshottime snapshotdate snapshotat snapshotts asof"),
    "system": _tiers("system", "model algorithm", "algo recommender systemname modelname algorithmname", "method run"),
    "request": REQUEST,
    "step": _tiers(
        f"step {_ids('step', 'id ' + _INDEX)} timestep",
        f"prefixlength prefixlen {_ids('seq sequence session event click', 'pos position step')} eventindex clickindex",
    ),
    "seed": _tiers("seed", "randomseed randomstate"),
    "fold": _tiers("fold", "foldid cvfold"),
    "prediction": _tiers("prediction", _PREDICTED, "score", _SCORE, _CHANCE, "rating", "value"),
    "rating": _tiers(
        "rating",
        f"ratings {_TRUE} bookrating userrating",
        "relevance rel grade stars overall",
        "label target",
        "weight gain",
        "score scores value",
        "clicked click liked relevant isrelevant",
    ),
    "time": TIME,
    "title": _tiers("title", f"{_ids('item ' + _THINGS, 'title')}", f"name prodname {_ids('item ' + _THINGS, 'name')}"),
    "image": _tiers("image", "poster imageurl", "posterurl cover coverurl thumbnail thumbnailurl"),
    "categories": _tiers("categories", "genres", "category genre", "class categoryname categoryid", "tags topics"),
    "blocked": _tiers("blocked", "isblocked ng isng banned blocklisted blacklisted"),
    "embedding": _tiers("embedding", "embeddings emb vector itememb itemembedding factors"),
    "changed_at": _tiers("changedat", "changetime changedate changed"),
    "event": _tiers("event", "eventtype eventname", "action actiontype interactiontype behavior behaviour", "type"),
    "session": _tiers("session sessionid", "usersession visit visitid sid"),
    "position": _tiers("position", "pos rank slot"),
    "value": _tiers("value", "eventvalue", "revenue", "amount", "price"),
    "impression": _tiers("impression impressionid", "requestid listid slateid", "session sessionid"),
    "team": _tiers("team", "system model algorithm ranker"),
    "clicked": _tiers("clicked", "click isclicked isclick clicks", "label"),
}
# The roles that only logs have. In any other table these names say nothing, so they are not among the `KNOWN`.
LOG_NAMES: dict[str, Tiers] = {
    "impressions": _tiers("impressions", "impression imps shown", "views pageviews"),
    "purchased": _tiers("purchased", "purchase ispurchased ispurchase converted conversion bought"),
    "count": _tiers("count", "eventcount cnt n nevents numevents"),
    "event_id": _tiers("eventid", "eventuuid messageid insertid"),
    "reward": _tiers("reward rewards", "click clicked isclicked isclick clicks", "label outcome", "revenue value"),
    "propensity": _tiers(
        "propensity propensities propensityscore pscore",
        "actionprob actionprobability loggingprob loggingprobability loggingpropensity",
        "probability prob",
    ),
}
# Where one kind of table reads a name differently.
SPECIAL: dict[tuple[str, str], Tiers] = {
    ("predictions", "rating"): _tiers("rating", _TRUE, "label target relevance"),
    ("events", "user"): USER[:3],
    ("interleaving", "user"): USER[:4],
    ("events", "system"): (*NAMES["system"][:3], *ARMS),
    ("items", "item"): (*ITEM[:2], *_tiers("id"), *ITEM[2:]),
    ("blocked", "item"): (*ITEM, *_tiers("id items itemids blockeditem blockeditems blockeditemid")),
    ("users", "user"): (*USER[:2], *_tiers("id"), *USER[2:]),
}
# Under these names, a run or predictions may as well carry the true rating.
LABEL_NAMES = frozenset({"rating", "ratings", "relevance", "weight", "value"})
ID_NAMES = frozenset({"id"}).union(*USER, *ITEM)
KNOWN = ID_NAMES.union(*LISTS, *(tier for tiers in (*NAMES.values(), *SPECIAL.values()) for tier in tiers))

# A header that is in no list may still hold a telling word, as `als_score` and `is_click` do.
_MODEL_WORDS = frozenset(f"{_PREDICTED} {_CHANCE} score scores estimated hat logits".split())
_TRUE_WORDS = frozenset(f"{_TRUE} label gt observed".split())
_LABEL_WORDS = (
    "rating relevance relevant rel grade stars label labels target feedback click clicks clicked like liked purchase "
    "purchased buy bought converted conversion watched interacted positive response outcome reward y"
)
WORDS: dict[str, frozenset[str]] = {
    "score": _MODEL_WORDS,
    "prediction": _MODEL_WORDS,
    "rank": frozenset({"rank", "ranks", "ranking", "rnk"}),
    "distance": frozenset({"distance", "distances", "dist", "euclidean", "l2", "loss", "nll", "perplexity"}),
    "rating": _TRUE_WORDS | frozenset(_LABEL_WORDS.split()),
}
# What a column of an A/B log counts. A header is of the first role that it has a word of.
OUTCOME_WORDS = {
    "value": "revenue gmv spend spent sales turnover usd eur gbp",
    "purchased": "purchase purchases purchased order orders ordered converted conversion conversions transactions",
    "clicked": "click clicks clicked",
    "impressions": "impressions views",
}
_NO_OUTCOME = (
    f"{' '.join(_MODEL_WORDS)} rate per avg mean id time date at type position pre prior previous before first last "
    "lifetime expected price cost refund refunds refunded"
)
# These words make a column a fact about a user, an item or the experiment, as in `rating_count` and `is_weekend`.
_OTHER_WORDS = (
    "id ids index idx unnamed count cnt num n total avg average mean std min max time timestamp ts date day year at "
    "type name price amount age gender sex male female weekend holiday mobile device new cold seed fold split epoch "
    "test train group tab first last"
)
# Patterns for the names of columns that divide a table into parts which are not to be scored as one.
DIVIDERS = {
    "split": r"(data|eval|traintest)?(split|set|subset|partition)(name|type|id|label)?|traintest|xlabel|seed"
    r"|(is|in|for)?(test|train|training|val|valid|validation|holdout|heldout|eval)(set|flag|mask|split)?",
    "occasion": r"(request|req|session|impression|query|search|list|slate|pageview)(id|uuid|idx|key|no|number)?|qid",
    "experiment": r"(experiment|exp|abtest)(id|name|key)?|test(id|name)",
    "model": r"(epoch|checkpoint|ckpt|trial|config|variant|arm|modelversion|model|run)(id|name)?",
}


@lru_cache(maxsize=4096)
def normalized(header: str) -> str:
    """A header without case, punctuation, a unit in brackets or RecBole's type."""
    text = unicodedata.normalize("NFKC", header[:200]).casefold().strip()
    text = re.sub(r":(token|float)(_seq)?$|(?<=\w)\s*[(\[][^()\[\]]*[)\]]$", "", text)
    return re.sub(r"[\W_]", "", text)


def is_known(header: str) -> bool:
    """Whether any role goes by this name."""
    return normalized(header) in KNOWN


def words_of(header: str) -> set[str]:
    """The words of a header, in lower case."""
    return set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", header[:200]).lower()))


def may_be_a_value(header: str) -> bool:
    """Whether nothing in a header speaks against its being a score or a label."""
    return words_of(header).isdisjoint(_OTHER_WORDS.split())


def by_words(headers: list[str], role: str) -> list[str]:
    """The headers whose words suggest the role. What a model wrote is no rating, and what is true is no score."""
    if role in ("user", "item"):
        return [header for header in headers if {role, "id"} <= words_of(header)]
    if role in OUTCOME_WORDS:
        return [header for header in headers if _outcome(words_of(header)) == role]
    return [header for header in headers if may_be_a_value(header) and _suggests(words_of(header), role)]


def _outcome(words: set[str]) -> str | None:
    if not words.isdisjoint(_NO_OUTCOME.split()):
        return None
    if words & {"value", "amount", "total"} and words & {"order", "purchase", "basket", "transaction"}:
        return "value"
    return next((role for role, own in OUTCOME_WORDS.items() if not words.isdisjoint(own.split())), None)


def _suggests(words: set[str], role: str) -> bool:
    scored = bool(words & {"score", "scores"})
    if role == "rating":
        return bool(words & WORDS[role]) and not words & _MODEL_WORDS - {"score", "scores"}
    if words & _TRUE_WORDS:
        return False
    if words & WORDS["distance"]:
        return role == "distance"
    if not scored and (words & WORDS["rank"] or (words & _MODEL_WORDS and words & {"position", "pos", "order"})):
        return role == "rank"
    return role != "rank" and bool(words & WORDS.get(role, set()))


def divides(header: str) -> str | None:
    """What a header says that its column divides a table into: a key of `DIVIDERS`, or None."""
    return next((what for what, names in DIVIDERS.items() if re.fullmatch(names, normalized(header))), None)


def best_matches(headers: list[str], tiers: Tiers) -> list[str]:
    """The headers in the first tier that has any."""
    names = [normalized(header) for header in headers]
    for tier in tiers:
        if found := [header for header, name in zip(headers, names, strict=True) if name in tier]:
            return found
    return []


def numbered_series(headers: list[str], prefix: str) -> list[str]:
    """Headers such as rec_1, rec_2, ... that share a prefix matching the pattern, by their numbers."""
    groups: dict[str, dict[int, str]] = {}
    for header in headers:
        if found := re.fullmatch(rf"({prefix})([0-9]{{1,6}})", normalized(header)):
            groups.setdefault(found[1], {})[int(found[2])] = header
    longest = max(groups.values(), key=len, default={})
    if not longest or min(longest) > 1 or max(longest) - min(longest) + 1 != len(longest):
        return []
    return [longest[number] for number in sorted(longest)]
