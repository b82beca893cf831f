"""A language model's output, as it arrives."""

import pytest

from annomap_tests.ingest.support import delimited, json_lines, long

VOTES = long("1,a,positive", "1,b,negative", "2,a,negative", "2,b,negative")


def answer_to(files, output, votes=VOTES, other="negative", **settings):
    files.write("llm.csv", delimited([("item_id", "response"), (1, output), (2, other)]))
    found = files.read(votes, machine="llm.csv", **settings)
    return {item: label for item, _, label, _ in found.rows("machine_labels")}.get("1")


@pytest.mark.parametrize(
    "output",
    [
        "<think>\nIt may be negative.\nAnswer: negative\n</think>\n\npositive",
        "It reads as negative.\n</think>\n**Positive**",
        "<thinking>negative?</thinking><answer>positive</answer>",
        "<label>positive</label>\n<reasoning>Not negative</reasoning>",
        "[THINK]negative[/THINK]positive</s>",
        "<|channel|>analysis<|message|>negative<|end|><|start|>assistant<|channel|>final<|message|>positive<|return|>",
        "Reasoning: at first negative, but it turns.\nFinal answer: Positive.",
        "Label: negative\nWait, that is irony.\nLabel: positive",
        "**Final answer:** positive\nA naive label: negative",
        "The tone is not negative. So the answer is positive.",
        "Sentiment: **positive** (though the start is negative)",
        "### Analysis\n1. Some words are negative.\n\n### Answer\npositive",
        "Positive\n\nThe writer has nothing negative to say.",
        "Positive. Only the opening is negative.",
        "positive - no negative words",
        "At first it reads as negative, but overall it is positive.",
        'I would classify this review as "positive".',
        r"Not negative, so $\boxed{\text{positive}}$",
        '```json\n{"reason": "negative", "label": "positive"}\n```',
        '```\n{"sentiment": "Positive", "confidence": 0.9}\n```',
        'Here it is:\n```json\n{"result": {"tone": "positive"}, "why": "Not negative."}\n```\nHope that helps.',
        '<think>{"label": "negative"}</think>{"answer": "positive"}',
        "{'label': 'positive'}",
        '{"reason": "cut off {", "label": "positive", "notes": "and then',
        "```\npositive\n```",
        "Sentiment: positive\nReason: the first sentence's sentiment is negative.",
        "Thinking...\nThe answer is negative\n...done thinking.\n\npositive",
        "I'd go with positive.",
        '{"reason": "glad"}\nAnswer: positive',
    ],
)
def test_the_answer_is_found_whatever_the_reasoning_names(files, output):
    assert answer_to(files, output) == "positive"


@pytest.mark.parametrize(
    "output",
    [
        "<think>It is positive.\npositive",
        "<think>positive</think>",
        "<think>positive</think>mixed",
        "I cannot say that it is positive.",
        "It is not positive.",
        "It could be positive or negative.",
        "Answer: positive or negative",
        "Answer: not positive",
        "I am unsure whether the label is positive.",
        "Positive: the food.\nNegative: the staff.",
        '{"label": "mixed", "runner_up": "positive"}',
        "The positive parts are few",
        "Positive: 10%, Negative: 90%",
        "positive, negative",
        "Some would say it is positive.",
    ],
)
def test_a_mention_of_a_class_is_no_answer(files, output):
    assert answer_to(files, output) is None


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("It has 2 faults.\nScore: 4/5", "4"),
        ("Confidence score: 2\nRating: [[4]]", "4"),
        ("Rating: 4\nConfidence score: 2", "4"),
        ('```json\n{"confidence": 2, "rating": 4}\n```', "4"),
        ("4 - good, with 2 faults", "4"),
        ("2. First, the grammar.\nIt is good", None),
        ("Score: 4.5", None),
        ("Score: 2 - 4", None),
        ("Score: 4, confidence: 2", "4"),
        ("Score: 4\nThe lowest score is 2.", "4"),
        ("Overall: 4\nFluency score: 2", "4"),
        ("I rate it 4 out of 5.", "4"),
    ],
)
def test_a_rating_is_told_from_other_numbers(files, output, expected):
    assert answer_to(files, output, long("1,a,4", "1,b,2", "2,a,2"), "2") == expected


def test_a_refusal_is_not_the_class_no(files):
    votes = long("1,a,yes", "1,b,no", "2,a,no")
    assert answer_to(files, "No, I can't help with that.", votes, "no") is None
    assert answer_to(files, "No, it is polite.", votes, "no") == "no"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ('<think>spam?</think>```json\n{"tags": ["rude"]}\n```', "absent"),
        ("It is not polite, at all.\nTags: rude, spam", "present"),
        ('<think>spam, rude</think>{"labels": []}', "absent"),
        ("<think>rude, spam, or", None),
    ],
)
def test_tags_are_found_after_reasoning(files, output, expected):
    assert (
        answer_to(files, output, long("1,a,spam", "1,b,rude", "2,a,rude"), "rude", present="spam") == expected
    )


@pytest.mark.parametrize(
    ("output", "expected"), [("A is short. [[B]]", "right"), ("[[C]]", "tie"), ("<think>B</think>x", "left")]
)
def test_a_judges_verdict_on_a_pair(files, output, expected):
    votes = delimited(
        [
            ("id", "judge", "l", "r", "winner", "llm"),
            (1, "a", "x", "y", "A", output),
            (2, "a", "x", "y", "B", "B"),
        ]
    )
    assert files.read(votes, pair=["l", "r"], machine="llm").rows("machine_labels")[0][2] == expected


def test_reasoning_is_taken_off_machines_among_the_annotators_and_off_votes(files):
    content = VOTES + '1,gpt,"Not negative. Answer: positive"\n2,c,<think>positive</think>negative\n'
    found = files.read(content, machine="gpt")
    assert (found.classes, found.rows("machine_labels")) == (
        ["negative", "positive"],
        [("1", "gpt", "positive", None)],
    )


def chat(message):
    return {
        "response": {"status_code": 200, "body": {"choices": [{"message": {"role": "assistant", **message}}]}}
    }


RESULTS = {
    "OpenAI": lambda id, text: {
        "id": "batch_1",
        "custom_id": id,
        **chat({"content": text, "reasoning_content": "no"}),
    },
    "a tool call": lambda id, text: {
        "custom_id": id,
        **chat(
            {
                "content": None,
                "tool_calls": [{"function": {"name": "f", "arguments": f'{{"label": "{text}"}}'}}],
            }
        ),
    },
    "OpenAI's responses": lambda id, text: {
        "custom_id": id,
        "response": {
            "body": {
                "text": {"format": {"type": "text"}},
                "output": [
                    {"type": "reasoning", "content": [{"text": "Answer: no"}]},
                    {"type": "message", "content": [{"type": "output_text", "text": text}]},
                ],
            }
        },
    },
    "Anthropic": lambda id, text: {
        "custom_id": f"item-{id}",
        "result": {
            "type": "succeeded",
            "message": {"content": [{"type": "thinking", "thinking": "no"}, {"type": "text", "text": text}]},
        },
    },
    "Anthropic's tool": lambda id, text: {
        "custom_id": id,
        "result": {"message": {"content": [{"type": "tool_use", "name": "f", "input": {"tone": text}}]}},
    },
    "Gemini": lambda id, text: {
        "key": id,
        "response": {
            "candidates": [{"content": {"parts": [{"text": "no", "thought": True}, {"text": text}]}}]
        },
    },
    "Bedrock": lambda id, text: {
        "recordId": id,
        "modelInput": {"inputText": "no"},
        "modelOutput": {
            "output": {"message": {"content": [{"reasoningContent": {"text": "no"}}, {"text": text}]}}
        },
    },
}


@pytest.mark.parametrize("provider", RESULTS)
def test_a_batch_is_joined_by_its_ids(files, provider):
    name = "llm.jsonl.out" if provider == "Bedrock" else "llm.jsonl"
    files.write(name, json_lines(RESULTS[provider]("2", "positive"), RESULTS[provider]("1", "negative")))
    found = files.read(VOTES.replace("item_id", "id"), machine=name)
    assert found.rows("machine_labels") == [("1", "llm", "negative", None), ("2", "llm", "positive", None)]


def test_a_failed_request_is_no_answer_and_its_retry_counts(files):
    failed = [{"custom_id": id, "response": None, "error": {"message": "positive"}} for id in "12"]
    files.write("llm.jsonl", json_lines(*failed, RESULTS["OpenAI"]("2", "negative")))
    answers = files.read(VOTES, machine="llm.jsonl").tables["machine_labels"].drop_nulls("label")
    assert answers["item_id", "label"].rows() == [("2", "negative")]


def test_requests_that_are_merely_numbered_are_not_joined_to_other_numbers(files):
    files.write("llm.jsonl", json_lines(*(RESULTS["OpenAI"](f"request-{at}", "negative") for at in (0, 1))))
    assert "none of its item ids" in files.refusal(VOTES, machine="llm.jsonl")


def test_the_file_of_requests_is_told_from_that_of_results(files):
    files.write("llm.jsonl", json_lines({"custom_id": "1", "body": {"messages": []}}))
    assert "holds the requests" in files.refusal(VOTES, machine="llm.jsonl")


def test_a_confidence_beside_the_answer_is_read(files):
    outputs = [
        '{"label": "positive", "confidence": 0.9}',
        "<think>Confidence: 10%</think>Label: negative\nConfidence: 80%",
    ]
    files.write("llm.csv", delimited([("item_id", "output"), *enumerate(outputs, 1)]))
    found = files.read(VOTES, machine="llm.csv").tables["machine_labels"]
    assert found["label", "confidence"].rows() == [("positive", 0.9), ("negative", 0.8)]


def test_one_bad_confidence_does_not_lose_the_others(files):
    rows = [(at, "a", "x", "x", "unsure" if at == 3 else 0.5) for at in range(10)]
    found = files.read(delimited([("id", "coder", "label", "llm", "confidence"), *rows]), machine="llm")
    assert found.tables["machine_labels"]["confidence"].count() == 9


@pytest.mark.parametrize("output", ['{"error": "timeout"}', '{"error": "timeout", "code": 504}', "{}"])
def test_json_with_no_answer_does_not_stop_the_reading(files, output):
    assert answer_to(files, output) is None


def test_the_only_field_of_an_object_can_be_mapped(files):
    assert answer_to(files, '{"is_glad": true}', label_map={"true": "positive"}) == "positive"
