"""Every setting takes effect, and one that does not apply is refused."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from tests import made_up
from tests.calls import metrics, ok, predict, refused, submit, train, upload, version_path
from tests.made_up import inputs, labels

UNTUNED = {"validation": {"method": "none"}}
GRAMS = {"ngram_range": (1, 2), "min_df": 2}


def posteriors(api, job, rows):
    return np.array([list(p["probabilities"].values()) for p in predict(api, job, rows)])


@pytest.mark.parametrize(
    ("spec", "vectoriser", "classifier"),
    [
        ({"algorithm": "naive_bayes"}, CountVectorizer(**GRAMS), MultinomialNB()),
        (
            {
                "algorithm": "naive_bayes",
                "text": {"weighting": "binary"},
                "params": {"smoothing": 0.2},
            },
            CountVectorizer(binary=True, **GRAMS),
            MultinomialNB(alpha=0.2),
        ),
        (
            {"algorithm": "naive_bayes", "params": {"distribution": "bernoulli"}},
            CountVectorizer(**GRAMS),
            BernoulliNB(),
        ),
        (
            {"algorithm": "naive_bayes", "params": {"distribution": "complement"}},
            CountVectorizer(**GRAMS),
            ComplementNB(),
        ),
        (
            {
                "algorithm": "naive_bayes",
                "params": {"prior": {"billing": 2, "login": 1, "shipping": 7}},
            },
            CountVectorizer(**GRAMS),
            MultinomialNB(class_prior=[0.2, 0.1, 0.7]),
        ),
        (
            {"algorithm": "logistic"},
            TfidfVectorizer(sublinear_tf=True, **GRAMS),
            LogisticRegression(tol=1e-10),
        ),
        (
            {"algorithm": "logistic", "params": {"alpha": 0.5, "lambda": 1 / 300}},
            TfidfVectorizer(sublinear_tf=True, **GRAMS),
            LogisticRegression(C=2, l1_ratio=0.5, solver="saga", tol=1e-8, max_iter=100_000),
        ),
    ],
)
def test_text_models_match_scikit_learn(api, corpus, fresh, spec, vectoriser, classifier):
    rows, tested = made_up.tickets(), [row["text"] for row in fresh("text", 30)]
    oracle = make_pipeline(vectoriser, classifier).fit([row["text"] for row in rows], labels(rows))
    job = train(api, corpus("text"), **spec, **UNTUNED)
    assert posteriors(api, job, tested) == approx(oracle.predict_proba(tested), abs=1e-3)


def test_naive_bayes_mixes_kinds_and_leaves_missing_values_out(api, corpus):
    rows = made_up.customers(holes=0.05)
    job = train(api, corpus("table"), algorithm="naive_bayes", columns=["spend", "plan"], **UNTUNED)
    priors, densities, shares = [], [], []
    for name in ("leave", "stay"):
        own = [row for row in rows if row["label"] == name]
        spends = [row["spend"] for row in own if row["spend"] is not None]
        plans = [row["plan"] for row in own if row["plan"]]
        priors.append(len(own) / len(rows))
        densities.append(norm.pdf(55, np.mean(spends), np.std(spends, ddof=1)))
        shares.append((plans.count("pro") + 1) / (len(plans) + 3))
    joints = np.array(priors) * np.array(
        [np.multiply(densities, shares), densities, shares, [1, 1]]
    )
    tested = [
        {"spend": s, "plan": p} for s, p in [(55, "pro"), (55, None), (None, "pro"), (None, None)]
    ]
    assert posteriors(api, job, tested) == approx(joints / joints.sum(axis=1, keepdims=True))


def test_when_every_class_scores_zero_the_priors_answer(api):
    rows = [{"u": v, "w": v, "label": v} for v in "aaab"]
    job = train(api, upload(api, rows), algorithm="naive_bayes", params={"smoothing": 0}, **UNTUNED)
    assert posteriors(api, job, [{"u": "a", "w": "b"}]) == approx(np.array([[0.75, 0.25]]))


@pytest.mark.parametrize(("prior", "stay"), [("uniform", 0.5), ({"leave": 1, "stay": 9}, 0.9)])
def test_a_given_prior_survives_calibration(api, prior, stay):
    rows = made_up.customers(3000)
    rows = [row for i, row in enumerate(rows) if row["label"] == "leave" or i % 4 == 0]
    echoed = [row | {"again": row["spend"] * 2} for row in rows]  # makes naive Bayes too sure
    job = train(api, upload(api, echoed), algorithm="naive_bayes", params={"prior": prior})
    assert metrics(api, job)["calibration"]["applied"]
    nothing = dict.fromkeys(["spend", "again", "plan", "noise"])
    assert posteriors(api, job, [nothing])[0, 1] == approx(stay, abs=0.04)


def test_unstandardised_columns_are_penalised_in_their_own_units(api):
    rows = made_up.customers()
    spec = {"columns": ["spend", "noise"], "params": {"lambda": 1, "standardize": False}}
    job = train(api, upload(api, rows), algorithm="logistic", **spec, **UNTUNED)
    oracle = LogisticRegression(C=1 / len(rows), tol=1e-10, max_iter=1000)
    oracle.fit([[row["spend"], row["noise"]] for row in rows], labels(rows))
    found = ok(api.get(f"{version_path(job)}/coefficients"))["items"]
    assert [row["coefficients"]["stay"] for row in found] == approx(oracle.coef_[0], abs=1e-4)


def test_the_lasso_path(api, corpus):
    spec = {"algorithm": "logistic", "params": {"alpha": 1}}
    job = train(api, corpus("table"), validation={"rule": "one_se"}, **spec)
    tuning = metrics(api, job)["tuning"]
    curve = {point["lambda"]: point for point in tuning["curve"]}
    path = list(curve)
    assert curve[path[0]]["nonzero"] == 0 < curve[path[1]]["nonzero"] < curve[path[-1]]["nonzero"]
    assert path[29] == approx(path[0] * 1e-4)
    best = curve[tuning["best"]["lambda"]]
    assert best["score"] == min(point["score"] for point in curve.values())
    close = [
        value for value in path if curve[value]["score"] <= best["score"] + best["standard_error"]
    ]
    assert tuning["chosen"] == tuning["one_se"] == {"lambda": max(close)} != tuning["best"]


def test_the_path_goes_on_while_its_end_is_best(api):
    clean = upload(api, made_up.tickets(noise=0))
    curve = metrics(api, train(api, clean, algorithm="logistic"))["tuning"]["curve"]
    assert min(point["lambda"] for point in curve) < 1 / (150 * 100)


def test_with_calibration_text_needs_no_light_penalty_for_confidence(api, corpus):
    tempered, plain = (
        metrics(api, train(api, corpus("text"), algorithm="logistic", validation=asked))["tuning"]
        for asked in ({}, {"metric": "log_loss"})
    )
    assert tempered["tempered"] and not plain["tempered"]
    assert tempered["chosen"]["lambda"] > plain["chosen"]["lambda"]


def test_lists_make_a_grid(api, corpus):
    params = {"smoothing": [0.5, 2], "distribution": ["multinomial", "bernoulli"]}
    job = train(
        api,
        corpus("text"),
        algorithm="naive_bayes",
        params=params,
        validation={"metric": "macro_f1"},
    )
    tuning = metrics(api, job)["tuning"]
    assert len({(point["distribution"], point["smoothing"]) for point in tuning["curve"]}) == 4
    best = max(tuning["curve"], key=lambda point: point["score"])
    assert tuning["metric"] == "macro_f1" and tuning["chosen"] == {
        name: best[name] for name in params
    }


def test_a_trees_limits(api, corpus):
    def nodes(**params):
        job = train(api, corpus("table"), algorithm="tree", params={"cp": 0} | params, **UNTUNED)
        return ok(api.get(f"{version_path(job)}/tree"))["nodes"]

    assert len(nodes(max_depth=1)) == 3
    assert min(node["rows"] for node in nodes(min_leaf=25)) >= 25
    assert min(node["rows"] for node in nodes(min_split=60, min_leaf=1) if not node["leaf"]) >= 60
    assert nodes(min_split=2, criterion="entropy") != nodes(min_split=2)


def test_bagging_every_row_is_the_single_tree(api, corpus, fresh):
    forest = {"trees": 3, "mtry": "all", "replace": False, "sample_fraction": 1, "min_leaf": 40}
    jobs = [
        train(api, corpus("table"), algorithm="forest", params=forest, **UNTUNED),
        train(api, corpus("table"), algorithm="forest", params=forest | {"trees": 1}, **UNTUNED),
        train(api, corpus("table"), algorithm="forest", params=forest | {"mtry": 1}, **UNTUNED),
    ]
    three, one, random = (posteriors(api, job, inputs(fresh("table"))) for job in jobs)
    assert three == approx(one) and random != approx(one)


def test_a_forest_tunes_mtry_out_of_bag(api, corpus, trained):
    found = metrics(api, trained("text", "forest"))
    assert len(found["tuning"]["curve"]) == 3
    first, *_, last = found["oob_curve"]
    assert last["trees"] == 40 and last["error"] < first["error"]
    halves = {"trees": 1, "sample_fraction": 0.5, "replace": False, "mtry": "sqrt"}
    assert (
        metrics(api, train(api, corpus("table"), algorithm="forest", params=halves))["rows"] == 150
    )


@pytest.mark.parametrize("algorithm", ["naive_bayes", "logistic", "tree", "auto"])
def test_class_weights_find_more_of_a_rare_class(api, algorithm):
    rows = made_up.customers(900)
    rows = [row for i, row in enumerate(rows) if row["label"] == "leave" or i % 8 == 0]
    corpus, folds = upload(api, rows), {"folds": 3}
    plain, weighted = (
        metrics(api, train(api, corpus, algorithm=algorithm, validation=folds, class_weight=weight))
        for weight in (None, "balanced")
    )
    assert weighted["per_class"]["stay"]["recall"] > plain["per_class"]["stay"]["recall"] + 0.1
    assert plain["ece"] < 0.06


@pytest.mark.parametrize(
    ("kind", "spec", "named"),
    [
        ("text", {"algorithm": "naive_bayes", "params": {"cp": 0.1}}, "params.cp"),
        ("text", {"params": {"lambda": 1}}, "algorithm"),
        ("text", {"algorithm": "logistic", "params": {"alpha": 2}}, "params.alpha"),
        ("text", {"algorithm": "logistic", "params": {"lambda": [1, -1]}}, "params.lambda"),
        ("text", {"algorithm": "logistic", "params": {"lambda": []}}, "params.lambda"),
        ("text", {"algorithm": "logistic", "params": {"standardize": True}}, "params.standardize"),
        ("text", {"algorithm": "forest", "params": {"mtry": "many"}}, "params.mtry"),
        ("text", {"algorithm": "naive_bayes", "params": {"prior": {"login": 1}}}, "params.prior"),
        (
            "text",
            {
                "algorithm": "naive_bayes",
                "params": {"distribution": "complement", "smoothing": [1, 0]},
            },
            "smoothing",
        ),
        (
            "text",
            {
                "algorithm": "naive_bayes",
                "params": {"distribution": "bernoulli"},
                "text": {"weighting": "tfidf"},
            },
            "text.weighting",
        ),
        (
            "table",
            {"algorithm": "naive_bayes", "params": {"distribution": "bernoulli"}},
            "params.distribution",
        ),
        (
            "table",
            {"algorithm": "naive_bayes", "columns": ["spend"], "params": {"smoothing": 1}},
            "params.smoothing",
        ),
        ("table", {"text": {"min_df": 1}}, "text.min_df"),
        ("text", {"text": {"word_ngrams": [2, 1]}}, "text.word_ngrams"),
        ("text", {"text": {"word_ngrams": None}}, "text.char_ngrams"),
        ("text", {"text": {"stem": "klingon"}}, "text.stem"),
        ("text", {"text": {"stop_words": "klingon"}}, "text.stop_words"),
        ("text", {"algorithm": "tree", "validation": {"method": "oob"}}, "forest"),
        ("text", {"validation": {"method": "holdout", "folds": 5}}, "validation.folds"),
        (
            "text",
            {"validation": {"method": "cv", "test_fraction": 0.3}},
            "validation.test_fraction",
        ),
        ("text", {"validation": {"method": "none", "rule": "one_se"}}, "validation.rule"),
        ("text", {"algorithm": "tree", "params": {"cp": [0, 0.1]}, **UNTUNED}, "grid"),
        ("text", {"class_weight": {"spam": 2}}, "'spam'"),
    ],
)
def test_a_setting_that_does_not_apply_is_refused(api, corpus, kind, spec, named):
    assert named in refused(submit(api, corpus(kind), **spec))["detail"]
