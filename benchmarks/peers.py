"""scikit-learn as an expert would set it up."""

from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OrdinalEncoder

from benchmarks.harness import TEXT_SETS, rows_of

# The tokens that Sortal finds in spaced scripts, so that both sides do the same work.
SAME_TERMS = {"token_pattern": r"[^\W_]+|\S", "ngram_range": (1, 2), "min_df": 2}


def vectoriser(weighting):
    if weighting == "tfidf":
        return TfidfVectorizer(sublinear_tf=True, **SAME_TERMS)
    return CountVectorizer(binary=weighting == "binary", dtype="float32", **SAME_TERMS)


def coded_columns(name):
    """Categories as numbers, which is the fastest form for scikit-learn's trees."""
    frame = rows_of(name).drop("label")
    categories = [column for column, kind in frame.schema.items() if not kind.is_numeric()]
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    return make_column_transformer((encoder, categories), remainder="passthrough")


def pipeline(name, weighting, classifier):
    features = vectoriser(weighting) if name in TEXT_SETS else coded_columns(name)
    return Pipeline([("features", features), ("classifier", classifier)])


def search(estimator, setting, values, folds, scoring):
    splitter = StratifiedKFold(folds, shuffle=True, random_state=0)
    return GridSearchCV(
        estimator, {f"classifier__{setting}": values}, cv=splitter, scoring=scoring, n_jobs=-1
    )


def tuned_search(name):
    """Tf-idf 1-2-grams (of characters for Chinese) with C by five folds; boosting for a table."""
    if name not in TEXT_SETS:
        boosted = pipeline(name, None, HistGradientBoostingClassifier())
        return search(boosted, "learning_rate", [0.03, 0.06, 0.1, 0.2], 5, "neg_log_loss")
    unit = "char" if name == "waimai" else "word"
    features = TfidfVectorizer(analyzer=unit, ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    linear = Pipeline([("features", features), ("classifier", LogisticRegression(max_iter=1000))])
    return search(linear, "C", [1, 10, 100, 1000], 5, "neg_log_loss")


def fit(estimator, name):
    frame = rows_of(name)
    inputs = frame["text"].to_list() if name in TEXT_SETS else frame.drop("label")
    return estimator.fit(inputs, frame["label"].to_numpy())
