"""The synthetic study behind version1.recscope. That file was written once, and must never be made again.

With threshold 4, the relevant items are a for u1, c for u2 and d for u3.
"""

from contextlib import contextmanager
from unittest import mock

import metrics
from metrics.measures.registry import FAMILIES, REGISTRY

FILES = {
    "truth.csv": "user,item,rating,time\nu1,a,5,300\nu1,b,3,300\nu2,c,4,300\nu3,d,5,300\n",
    "history.csv": "user,item\nu1,e\nu2,e\nu3,e\nu2,f\n",
    "items.csv": "item,title,categories,year\na,Alpha,Drama,1990\nb,Beta,Drama|Comedy,1991\n"
    "c,Gamma,Comedy,\nd,Delta,Drama,1993\ne,Eta,,1994\nf,Zeta,Drama,1995\n",
    "users.csv": "user,country\nu1,NO\nu2,NO\nu3,PE\n",
    "events.csv": "user,item,time,event,system\nu1,a,1,impression,one\nu1,c,1,impression,one\nu1,a,2,click,one\n",
    "runs/one.csv": "user,item,rank\nu1,a,1\nu1,c,2\nu2,a,1\nu2,c,2\nu3,a,1\nu3,b,2\n",
    "runs/two.csv": "user,item,rank,snapshot\nu1,b,1,100\nu1,c,1,200\nu1,d,2,200\nu2,c,1,200\nu2,a,2,200\n",
    "predictions/one.csv": "user,item,prediction\nu1,a,4\nu1,b,3\nu2,c,2\nu3,d,5\n",
    "recscope.toml": 'k = 2\nthreshold = 4\nbaseline = "two"\n',
}
TEXTS = ["mrr@2", "precision@2", "ndcg(gain=binary)@2", "catalog_coverage@2", "rmse", "prediction_auc", "lists_a@2"]


def write(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@contextmanager
def own_metric():
    with mock.patch.dict(REGISTRY), mock.patch.dict(FAMILIES):
        metrics.register("lists_a", direction="lower")(lambda slots: (slots.item == "a").groupby(slots.user).sum())
        yield
