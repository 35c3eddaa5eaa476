"""Replies for the paper's three tools, by kind of fault."""

import pytest

from weebill import Action
from weebill.kernel.parsing import parse_reply
from weebill.kernel.toolset import Parameter, ToolSpec

PARAMETERS = {"search": "query", "lookup": "keyword", "finish": "answer"}
TOOLS = [ToolSpec(name, parameters=(Parameter(parameter),)) for name, parameter in PARAMETERS.items()]
CALL = '{"name": "search", "arguments": {"query": "Cork"}}'

SEARCHES_FOR_CORK = {
    "overrun": [
        "Action: search[Cork]\nObservation: A city [1].\nFinal Answer: a city",
        "Action: search[Cork] Observation: see 2]",
        "Action: search[Cork]\nAction: lookup[port]",
        "Action: search[Cork], lookup[port]",
        "Action: search[Cork] and then lookup[port]",
        "Action: search\nAction Input: Cork\nAction: lookup\nAction Input: port",
        "Action: search\nAction Input: Cork\n\n**Observation:** A city.",
        "Action: search\nAction Input: Cork\nFinal Answer: a city",
        "Action: search\nAction Input: Cork\n\nI will wait for the result.",
        'Action: search\nAction Input: {"query": "Cork"} Observation: A city.',
        'Action: search\nAction Input: "Cork" Observation: A city.',
        "Action: search Action Input: Cork Observation: A city.",
        "Action: search\nInput: Cork\nOutput: A city.\nAnswer: a city",
        "search[Cork]\nlookup[port]",
        "search[Cork]\nThought: So.\nAction: finish[a city]",
        "search[Cork] Observation: A city.",
        "Thought: Go.\nsearch[Cork]\nObservation: A city.\nAction: finish[a city]",
        "Observation: Nothing.\nThought: Again.\nAction: search[Cork]",
        f"{CALL}\nFinal Answer: a city",
        f"Thought: Go.\n<tool_call>{CALL}</tool_call>\nFinal Answer: a city",
    ],
    "trailing text": [
        "Action: search[Cork].",
        "Action: search[Cork] (see [1] and [2])",
        "Action: search[Cork]\n\nThis should give [the page].",
        "Action: search[Cork]<|eot_id|>",
        "Action: search[Cork]<|im_end|>\n<|im_start|>user\nx]",
        "Action: search\nAction Input: Cork</s>",
        "Action: search\nAction Input: Cork<end_of_turn>\n",
        'Action: search("Cork")  # a city (Ireland)',
        *(f"Action: search\nAction Input: Cork\n{'Observation:'[:n]}" for n in range(1, 13)),
        "Action: search\r\nAction Input: Cork\r\nObserv",
    ],
    "decoration": [
        "```\nThought: Go.\nAction: search[Cork]\n```",
        "```text\nAction: search\nAction Input: Cork\n```\nThat is my step.",
        "```Action: search[Cork]```",
        "Action:\n```python\nsearch(query='Cork')\n```",
        "Action: ```search[Cork]```",
        "- Thought: Go.\n- Action: search[Cork]",
        "1. **Thought**: Go.\n2. **Action**: `search[Cork]`",
        "* *Action:* search[Cork]",
        "__Action:__ search[Cork]",
        "### Action\nsearch[Cork]",
        "**Action**\n\nsearch[Cork]",
        "### Action: search[Cork]",
        "**Action: search[Cork]**",
        "***Action 2:*** **search**[Cork]",
        "Action: _search[Cork]_",
        "**Action: search**\n**Action Input: Cork**",
        "**Action:** `search`\n**Action Input:** `Cork`",
        "> Action: search[Cork]",
        "> search[Cork]",
        "`search[Cork]`",
        'Action: "search[Cork]"',
        "Action: [search[Cork]]",
        "Action: [search]\nAction Input: Cork",
        'Action: "search"\nAction Input: "Cork"',
        'Action: search\nAction Input: ```json\n{"query": "Cork"}\n```',
        "Action: search\nAction Input:\n```\nCork\n```",
        "\ufeffAction: search[Cork]",
        "<|im_start|>assistant\nAction: search[Cork]",
    ],
    "labels": [
        "ACTION : SEARCH [Cork]",
        "Action1:search[ Cork ]",
        "Action：search[Cork]",
        "Act 3: search[Cork]",
        "Step 2: Action: search[Cork]",
        "Action: Action: search[Cork]",
        "Action:\nAction: search[Cork]",
        "Action - search[Cork]",
        "Next action: search[Cork]",
        "Tool: search\nTool Input: Cork",
        "Tool: search\nArguments: {query: 'Cork'}",
        "action: search\naction_input: Cork",
        "Action 1: search\nAction Input 1: Cork",
        "Action: search\n\nAction Input:\nCork",
        "Action: search Action Input: Cork",
        "Action: search, Input: Cork",
        "Action: search (to find the city)\nAction Input: Cork",
        "Action: Use the search tool\nAction Input: Cork",
        "Action: search()\nAction Input: Cork",
        "Action: search[query]\nAction Input: Cork",
        "Action: search[Cork]\nAction Input: None",
        "Action: search\nquery: Cork",
        "Action: search\nAction Input: search[Cork]",
        "Thought: Find the city. Action: search[Cork]",
        "Thought: Find the city. **Action:** search[Cork]",
        "Thought: Find it. Action: search Action Input: Cork",
        "Thought: Find it. Action: search\nAction Input: Cork",
        "Thought: Find it. Action 1: search[Cork]\nObservation 1: A city.\nAction 2: finish[a city]",
        "Let me look. search[Cork]",
        "Question: Where?\nThought: Go.\nAction: search[Cork]",
    ],
    "call syntax": [
        "Action: search(Cork)",
        "Action: search('Cork')",
        'Action: search ("Cork")',
        "Action: search(query=Cork)",
        'Action: search(query: "Cork")',
        'Action: search(q="Cork")',
        'Action: search({"query": "Cork"})',
        'Action: search[{"query": "Cork"}]',
        'Action: search[query="Cork"]',
        'Action: search{"query": "Cork"}',
        'Action: search {"query": "Cork",}',
        'Action: search\n{"Query": "Cork"}',
        'Action: search "Cork"',
        'Action: search query="Cork"',
        "Action: search: Cork",
        "Action: functions.search(query=“Cork”)",
        'Action: search\nAction Input: query="Cork"',
    ],
    "mentions": [
        "Thought: I could write Action: finish[x] now. No.\nAction: search[Cork]",
        "Thought: Options:\nlookup[port]\nfinish[x]\nAction: search[Cork]",
        "lookup[port] failed, so:\nAction: search[Cork]",
        'Thought: It gave {"name": "lookup", "arguments": {}} back.\nAction: search[Cork]',
        '{"broken\nAction: search[Cork]',
        "Thought: A stray [ and </b>.\nAction: search[Cork]",
        "Thought: The page has a <think> tag.\nAction: search[Cork]",
        "Search: that is what I need.\nAction: search[Cork]",
    ],
    "reasoning": [
        "Action: finish[x]\nNo.\n</think>\n\nAction: search[Cork]",
        "Maybe finish[x].</think>search[Cork]",
        "Final Answer: x, or not</think>Action: search[Cork]",
        "finish[x][/THINK]Action: search[Cork]",
        "<think></think><think>finish[x]</think>Action: search[Cork]",
        "Thought: <think>\nAction: finish[x]\n</think>\nAction: search[Cork]",
        "Hm. <think>\nAction: finish[x]\n</think>\nAction: search[Cork]",
        "<think>maybe finish[x</think>Action: search[Cork]",
        "<thinking>\nObservation: none\n</thinking>\nAction: search[Cork]",
        "Action: search[Cork]\n<think>And then",
        f"<think>x</think>{CALL}",
    ],
    "dialects": [
        f"```json\n{CALL}\n```",
        f"Action:\n```json\n{CALL}\n```",
        f"I will call: {CALL}",
        f"[TOOL_CALLS] [{CALL}]",
        f"Let me check <tool_call>[{CALL}, {CALL}]</tool_call> now",
        f"<tool_call>\n{CALL}",
        f"<|python_tag|>{CALL}<|eom_id|>",
        f"functools[{CALL}]",
        f'{{"tool_calls": [{{"id": "1", "type": "function", "function": {CALL}}}]}}',
        '{"function_call": {"name": "search", "arguments": "{\\"query\\": \\"Cork\\"}"}}',
        '{"type": "function", "name": "search", "parameters": {"query": "Cork"}}',
        '{"action": "search", "action_input": "Cork"}',
        '{"thought": "Go.", "action": "search[Cork]"}',
        '{"tool": "search", "query": "Cork"}',
        '{"search": {"query": "Cork"}}',
        "{'name': 'search', 'args': ['Cork']}",
        '[TOOL_CALLS]search[ARGS]{"query": "Cork"}',
        '[TOOL_CALLS]search{"query": "Cork"}',
        '<|python_tag|>search.call(query="Cork")',
        '[search(query="Cork"), lookup(keyword="port")]',
        '<function=search>{"query": "Cork"}</function>',
        '<function_calls>\n<invoke name="search">\n<parameter name="query">Cork</parameter>\n</invoke>',
        "<tool_call>search\n<arg_key>query</arg_key>\n<arg_value>Cork</arg_value>\n</tool_call>",
        '<tool_call><name>search</name><arguments>{"query": "Cork"}</arguments></tool_call>',
        "<search> Cork </search>",
        "<search><query>Cork</query></search>",
        "<action>search[Cork]</action>",
        "<|channel|>analysis<|message|>Go.<|end|><|start|>assistant<|channel|>commentary "
        'to=functions.search <|constrain|>json<|message|>{"query": "Cork"}<|call|>',
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>"
        'search\n```json\n{"query": "Cork"}\n```',
    ],
}

VERBATIM = [
    "a[b[c]]d",
    "the range [0, 1) only",
    "the range (0, 1] only",
    'the "best" one',
    '"Heroes"',
    "it's 5'11\"",
    r"C:\new\x_y\_z",
    "**bold** and `code`",
    "1.10",
    "None",
    "a, b=2",
    "[1, 2]",
    '{"city": "Cork"}',
    "Use </think> and <think>",
    "The tag <|im_end|> ends it",
    "Answer: Action: stop. Observation: none",
    "Steps:\nAction: search[x]\nObservation: y\nThought: z",
    "    if x:\n        print(y[0])\n\n    return ']'",
    "```python\nprint(1)\n```",
]

ANSWERS = [
    ("Answer: 42", "42"),
    ("Finish: 42", "42"),
    ("Action: **Final Answer:** 42", "42"),
    ('Thought: It gave: {"cut\nFinal Answer: 42', "42"),
    ("**Final Answer:** 42", "42"),
    ("**Final Answer: 42**", "42"),
    ("final_answer: 42\nQuestion: And next?", "42"),
    ("Thought: I know. Final Answer: 42", "42"),
    ("Action: Final Answer\nAction Input: 42", "42"),
    ("Action: Final Answer: 42", "42"),
    ("Action: final_answer(42)", "42"),
    ("Action: finish\nFinal Answer: 42", "42"),
    ("Action: None\nFinal Answer: 42", "42"),
    ("Action: N/A\nAction Input: N/A\nFinal Answer: 42", "42"),
    ("Action: No more are needed.\nFinal Answer: 42", "42"),
    ("Final Answer: finish[42]", "42"),
    ("Final Answer: 42\nAction: search[more]", "42"),
    ("<answer>42</answer>", "42"),
    ('{"action": "Final Answer", "action_input": 42}', "42"),
    ('{"answer": 1.50}', "1.50"),
    ("Action: finish(true)", "true"),
    ('Action: finish(["a", "b"])', '["a", "b"]'),
    ("Action: finish('Hadrian's Wall')", "Hadrian's Wall"),
    ("Action: finish(Cork (city), Ireland)", "Cork (city), Ireland"),
    ('Action: finish(answer="a :) b")', "a :) b"),
    ('Action: finish[{"answer": "a ] b\nc \\ud83d\\ude00"}]', "a ] b\nc 😀"),
    ("Final Answer: None", "None"),
    ("Final Answer: The sign read Action: stop", "The sign read Action: stop"),
    ("Action: finish\nAction Input: {'answer': \"Hadrian's Wall\"}", "Hadrian's Wall"),
    ("Final Answer: Use search[x] first", "Use search[x] first"),
    ("Final Answer: The sign read\nAction: stop", "The sign read\nAction: stop"),
    ("Final Answer: It ends with </think> there", "It ends with </think> there"),
    ("Final Answer: A <think> tag", "A <think> tag"),
    ("Final Answer:\n- A\n- B\nO", "- A\n- B\nO"),
    ('Final Answer: {"city": "Cork"}', '{"city": "Cork"}'),
    ("Final Answer: Run:\n```sh\nls\n```", "Run:\n```sh\nls\n```"),
    ("Final Answer: The Observation: deck", "The Observation: deck"),
    ("Action: finish\nAction Input: The sign read Observation: deck", "The sign read Observation: deck"),
]

FAILURES = {
    "empty": [" \n", "<think>finish[x]</think>", "Action: finish[x]\n</think>", "<|im_end|>"],
    "no action": [
        "Cork is a city.",
        "I will use search[Cork] next.",
        "search[Cork] gave nothing.",
        "Thought: I might try search[Cork]",
        "Thought: Unsure. search[Cork] might help.",
        "Thought: The form is Action: search[Cork]",
        "Thought: Wait. Action: finish[x] would be early.",
        '{"name": "Cork", "people": 3}',
        "Action Input: Cork",
        "Search: nothing was found",
        "Transaction: search[Cork] failed",
    ],
    "Choose an action": ["Action: None", "Action:", "Action: N/A\nAction Input: N/A"],
    "not a tool call": ["Action: I should look for Cork", "Action: do not use finish[x]"],
    "in brackets": ["Action: search for Cork on the web", "Action: search (to find it)"],
    "no tool called": [
        "Action: browse[Cork]\nFinal Answer: x",
        "Action: browse\nAction Input: Cork",
        "Action: research[Cork]",
        "Action: search_web[Cork]",
        "Action: browse",
        "browse[Cork]",
        '{"name": "browse", "arguments": {}}',
        "<function=browse>{}</function>",
    ],
    "needs a value": [
        "Action: search[]",
        "Action: search[ ]",
        'Action: search("")',
        "Action: search\nObservation: x",
        "Action: search\nAction Input:\nObservation: x",
        "Action: search\nAction Input:\nObserv",
        "Action: search\nAction Input: {}",
        "Action: search\nAction Input: None",
        'Action: search{"query": null}',
        'Action: search{"limit": 3}',
        '{"name": "search"}',
        "Final Answer:",
    ],
    "description": [
        'Action: search[{"query": {"type": "string"}}]',
        'Action: search\nAction Input: {"query": {"description": "What to find"}}',
        '{"name": "search", "parameters": {"type": "object", "properties": {"query": {"type": "string"}}}}',
    ],
    "placeholder": [
        "Action: finish[answer]",
        "Action: search[<query>]",
        "Action: search[{query}]",
        "Action: search[...]",
        "Final Answer: [your answer here]",
        "Action: search(query)",
    ],
    "closing": [
        "Action: search[Cor",
        "Action: search[Benzo[a]pyr",
        'Action: search(query="Cor',
        "Action: search[Cork\nObservation: [1]\nAction: finish[x]",
        "<function=search><parameter=query>Cor",
    ],
    "cut off": ["<think>\nAction: finish[x]", CALL[:-5], 'Action: search\nAction Input: {"query": "Co'],
    "observation": [
        "Observation: It is 9.\nFinal Answer: 9",
        "Thought: Go.\nObservation: 9\nAction: finish[9]",
    ],
}


@pytest.mark.parametrize("reply", [reply for replies in SEARCHES_FOR_CORK.values() for reply in replies])
def test_a_slip_is_forgiven(reply):
    reading = parse_reply(reply, TOOLS)
    assert (reading.action, reading.error) == (Action(tool="search", arguments={"query": "Cork"}), None)


@pytest.mark.parametrize("text", VERBATIM)
def test_bracketed_text_stays_as_written(text):
    reading = parse_reply(f"Thought: Done.\nAction: finish[{text}]", TOOLS)
    assert (reading.action.arguments, reading.repairs) == ({"answer": text}, ())


@pytest.mark.parametrize(("reply", "answer"), ANSWERS)
def test_ways_to_answer(reply, answer):
    assert parse_reply(reply, TOOLS).action == Action(tool="finish", arguments={"answer": answer})


@pytest.mark.parametrize(
    ("cause", "reply"), [(cause, reply) for cause, replies in FAILURES.items() for reply in replies]
)
def test_a_failure_names_its_cause(cause, reply):
    reading = parse_reply(reply, TOOLS)
    assert reading.action is None
    assert cause in reading.error


@pytest.mark.parametrize(
    "reply",
    ["**Action:** search[x]", "Action: SEARCH[x]", "search[x]", "Action: search[x]\nObservation: y", CALL],
)
def test_repairs_are_recorded(reply):
    assert parse_reply(reply, TOOLS).repairs


@pytest.mark.parametrize(
    ("reply", "thought"),
    [
        ("Thought 2: One.\nTwo.\nAction 2: Search[x]\nThought 3: Later.", "One.\nTwo."),
        ("Let me check.\n\nAction: search[x]", "Let me check."),
        ("```\n**Thought: Go.**\nAction: search[x]\n```", "Go."),
        ("Thought: Go. Action: search[x]", "Go."),
        ("Thought: Go.\n```json\n" + CALL + "\n```", "Go."),
        ("<think>Private.</think>\nAction: search[x]", None),
        ("```\nAction: search[x]\n```", None),
        ('{"thought": "Go.", "action": "search", "input": "x"}', "Go."),
        ("Thought: Go.\nAction: browse[x]", "Go."),
        ("Thought: Go.\nObservation: made up\nThought: So it is 9.", "Go."),
    ],
)
def test_the_thought_is_what_leads_to_the_action(reply, thought):
    assert parse_reply(reply, TOOLS).thought == thought


@pytest.mark.parametrize(
    "reply", ["Thought: a [b]", "think[a [b]]", "> think: a [b]", "Action: think[a [b]]"]
)
def test_a_thought_alone(reply):
    reading = parse_reply(reply, TOOLS)
    assert (reading.only_thought, reading.thought, reading.action) == (True, "a [b]", None)


@pytest.mark.parametrize(
    "reply", ["Thought:", "Prose.", "Thought: a\nAction: None", "Thought: a\nObservation: b"]
)
def test_not_a_thought_alone(reply):
    assert not parse_reply(reply, TOOLS).only_thought


@pytest.mark.parametrize("reply", ["think[a]", "> think: a", "Action: think[a]"])
def test_think_may_be_a_tool(reply):
    tools = [ToolSpec("think", parameters=(Parameter("idea"),))]
    assert parse_reply(reply, tools).action == Action(tool="think", arguments={"idea": "a"})


def test_a_placeholder_is_accepted_on_request():
    reading = parse_reply("Action: finish[answer]", TOOLS, accept_placeholder=True)
    assert reading.action.arguments == {"answer": "answer"}


def test_reasoning_tags_are_configurable():
    reading = parse_reply("<<\nAction: finish[x]\n>>Action: search[y]", TOOLS, reasoning_tags=[("<<", ">>")])
    assert reading.action.tool == "search"
