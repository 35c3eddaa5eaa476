import pytest
from common import HANDBOOK, play

from weebill import evaluate
from weebill.training.sources.runs import read_run


@pytest.mark.model
def test_a_quoted_answer_is_learnt_under_the_prompt_that_a_model_gets(tmp_path):
    question, options = "Where is the liquid nitrogen stored?", {"docs": HANDBOOK, "embed": False}
    evaluate([(question, "Wattle Shed")], model="weebill:quoter", out=tmp_path / "run", **options)
    (example,) = read_run(tmp_path / "run", keep_all=False, limit=None).examples
    (target,) = example.targets
    _, model = play(["Answer: Wattle Shed"], question, examples=False, **options)
    assert target.request.messages == model.requests[0].messages
    assert target.request.prefill + target.text == "Answer: Wattle Shed"
