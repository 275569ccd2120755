"""`check` passes right code however it is written, and names the fault in wrong code."""

import pytest

from dezero_steps import catalog

# The steps at which the tests or the layout change their form. tests/steps covers the rest.
LANDMARKS = [1, 6, 10, 11, 12, 13, 22, 23, 32, len(catalog.steps())]


@pytest.mark.parametrize("step", LANDMARKS, ids="step{:02}".format)
def test_a_snapshot_passes_as_a_learners_code(learner, step):
    learner.write(step)
    assert f"Step {step} passes." in learner.run("check", step, "--strict")


def test_a_differently_written_engine_gets_from_step_11_to_step_19(learner, engine):
    versions = {
        11: engine("lists"),
        12: engine("queue_order"),
        16: engine("sorted_order"),
        17: engine("weak_outputs").replace("retain_grad=False", "retain_grad=True"),
        18: engine("weak_outputs"),
    }
    learner.run("start", 11)
    for step in range(11, 19):
        if step in versions:
            assert f"(step {step})" in learner.fails("next")
            learner.file.write_text(versions[step], encoding="utf-8")
        printed = learner.run("next")
        assert f"Step {step} passes." in printed and f"Step {step + 1}: " in printed
    assert learner.file.read_text(encoding="utf-8") == versions[18]


STORE = "x.grad = x.grad + gx"
SCHEDULE = "                schedule(x.creator)\n"
FAULTS = {
    "lost copy": (11, "if self.inputs:", "if False:", "Hand the call to `copy.copy(self)`"),
    "no star": (12, "self.forward(*xs)", "self.forward(xs)", "with a star"),
    "array taken apart": (12, "else (x,)", "else tuple(x)", "treated as a sequence"),
    "halved": (13, "return gy, gy", "return gy / 2, gy / 2", "the whole gradient to each input"),
    "gy dropped": (13, "return gy, gy", "return gy * 0 + 1, gy * 0 + 1", "returns gy for each"),
    "overwritten": (14, STORE, "x.grad = gx", "The first gradient was overwritten"),
    "overwritten later": (18, STORE, "x.grad = gx", "The first gradient was overwritten"),
    "shared array": (14, STORE, "x.grad += gx", "`+=` changed a shared array"),
    "wrong order": (16, "-f.generation", "f.generation", "Only one of the two gradients"),
    "runs twice": (
        16,
        "and f not in seen:\n                seen.add(f)",
        ":\n                seen.add(object())",
        "scheduled only the first time",
    ),
    "tie": (16, "len(seen), f)", "0, f)", "Put a running number"),
    "shortest path": (16, "max([x.gen", "min([x.gen", "the largest generation"),
    "stale": (16, "f.clear_output_grads(keep=self)", "pass", "old gradient of x² was sent on"),
    "cleared late": (
        16,
        SCHEDULE,
        f"                x.grad = gx\n{SCHEDULE}                continue\n",
        "cleared after it had arrived",
    ),
    "weak reference not called": (17, "y = ref()  #", "y = ref  #", "Call it"),
    "cycle": (17, "ref(output)", "ref(self.__dict__.setdefault(id(output), output))", "a cycle"),
    "no finally": (
        18,
        "    finally:\n",
        "    except KeyError:\n        pass\n    else:\n",
        "finally",
    ),
    "shared switch": (18, "(threading.local)", "", "Threads share"),
    "operands swapped": (
        22,
        "return rsub(self, other)",
        "return sub(self, other)",
        "right operand",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_explained(learner, fault):
    step, old, new, words = FAULTS[fault]
    learner.write(step, (old, new))
    assert words in learner.fails("check", step, "--all", "--strict")


def test_the_order_of_step_14_is_named_at_step_16(learner, engine):
    learner.write(16)
    breadth_first = "queue = deque([self])"
    text = engine("sorted_order")
    start, end = text.index("        self.seed()\n"), text.index("\n\ndef history")
    old = engine("queue_order")
    loop = old[old.index("        self.seed()\n") : old.index("\n\nclass Function")]
    learner.file.write_text(text[:start] + loop + text[end:], encoding="utf-8")
    learner.edit((breadth_first, f"from collections import deque; {breadth_first}"))
    assert "scheduled twice" in learner.fails("check", 16)


def test_broadcasting_that_is_not_undone_is_named(learner):
    learner.write(39)
    report = learner.fails("check", 40)
    assert "(step 40)" in report and "undo the broadcasting" in report


def test_a_missing_name_and_a_missing_error_are_put_in_words(learner):
    learner.write(9, ("def as_array", "def as_arrays"), ("as_array(y)", "as_arrays(y)"))
    report = learner.fails("check", 9, "--all")
    assert "Did you mean 'as_arrays'?" in report
    assert "name 'as_array' is not defined" in report and "mine/dezero.py, line" in report
    learner.run("start", 1)
    assert "does not define `Variable` yet" in learner.fails("check")
    learner.write(9, ("raise TypeError", "print"))
    report = learner.fails("check", 9)
    assert "dz.Variable(data) You got: no error Right: an error: TypeError" in report
    assert "You printed: a Variable holds an array, not float" in report
