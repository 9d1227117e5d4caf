"""Small seeded corpora with known structure."""

import numpy as np

TOPICS = {
    "billing": ["invoice", "refund", "charged", "payment", "receipt", "card"],
    "login": ["password", "locked", "signin", "reset", "account", "token"],
    "shipping": ["parcel", "courier", "delivery", "tracking", "late", "address"],
}
FILLER = ["please", "help", "my", "the", "today", "again"]
FILLER += ["with", "about", "thanks", "order", "need", "is"]


def tickets(rows=150, seed=0, topics=tuple(TOPICS), noise=0.15):
    """Texts whose topic words give the label, but for a share that comes from any topic."""
    random = np.random.default_rng(seed)
    documents = []
    for row in range(rows):
        label = topics[row % len(topics)]
        sources = [random.choice(topics) if random.random() < noise else label for _ in range(3)]
        words = [*(random.choice(TOPICS[topic]) for topic in sources), *random.choice(FILLER, 4)]
        documents.append({"text": " ".join(random.permutation(words)), "label": label})
    return documents


def customers(rows=300, seed=0, holes=0.0):
    """`spend` and the plan `pro` raise the chance of `stay`; `noise` does nothing."""
    random = np.random.default_rng(seed)
    documents = []
    for _ in range(rows):
        spend, plan = random.normal(50, 10), str(random.choice(["free", "pro", "team"]))
        stays = random.logistic() < (spend - 50) / 3 + 3 * (plan == "pro") - 1
        row = {"spend": round(spend, 3), "plan": plan, "noise": round(random.normal(), 3)}
        row = {name: None if random.random() < holes else value for name, value in row.items()}
        documents.append(row | {"label": "stay" if stays else "leave"})
    return documents


def mixed(rows=150, seed=0):
    """Text beside a category and a number that both lean towards the label."""
    random = np.random.default_rng(seed)
    documents = tickets(rows, seed, noise=0.4)
    for document in documents:
        k = list(TOPICS).index(document["label"])
        document["desk"] = f"desk {k if random.random() < 0.7 else random.integers(3)}"
        document["age"] = None if random.random() < 0.1 else round(random.normal(k, 1), 2)
    return documents


def gibberish(rows, seed=0, classes=2, words=8):
    """Random texts with random labels."""
    random = np.random.default_rng(seed)
    return [
        {
            "text": " ".join(f"w{number}" for number in random.integers(200, size=words)),
            "label": f"c{random.integers(classes)}",
        }
        for _ in range(rows)
    ]


def inputs(documents):
    return [{name: value for name, value in row.items() if name != "label"} for row in documents]


def labels(documents):
    return [row["label"] for row in documents]
