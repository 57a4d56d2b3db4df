"""A comparison as one HTML page that needs no other file."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from spamfilter.evaluation.charts import learning_chart, roc_chart
from spamfilter.evaluation.comparison import Comparison
from spamfilter.evaluation.contenders import cart
from spamfilter.learners.drawing import COLOURS, tree_svg
from spamfilter.reading.features import FEATURES
from spamfilter.text import printable


def report_html(comparison: Comparison, corpus: str) -> str:
    contender = cart()
    contender.learn(list(map(contender.prepare, comparison.messages)), comparison.labels)
    tree = contender.learner.model
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(
        corpus=printable(corpus),
        comparison=comparison,
        colours=dict(zip(comparison.results, COLOURS, strict=False)),
        roc=roc_chart(comparison),
        learning=learning_chart(comparison),
        leaves=tree.leaves,
        tree_svg=tree_svg(tree, max_depth=4),
        features=FEATURES,
    )
