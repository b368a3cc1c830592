# Every setting, with its default. Your own config needs only those that you change.

# Hub ids, folders, or {id, name, revision, dtype, chat, trust_remote_code, gpus, mem_mb, runtime}.
models: [HuggingFaceTB/SmolLM2-135M-Instruct, HuggingFaceTB/SmolLM2-360M-Instruct]
# cities, facts, popqa, triviaqa, hotpotqa, nq, a file, or a mapping (docs/questions.md).
datasets: [cities, facts]
# At most this many from each data set: the start of one seeded order.
questions: 400
# Fixes that order, the folds, the random tokens, the donors and the bootstrap.
seed: 0
# An answer is cut off after this many tokens. Thinking needs hundreds.
max_new_tokens: 24
# What the default target runs, of knockout, random, patch, random_patch and answer_only.
conditions: [knockout, random]
# A folder laid out as <repo id>/<file>, read in place of the hub.
dataset_mirror: null

prompt:
  # The user's turn, for models with a chat template.
  chat: "Answer with only a name, a date or a few words.\n\nQuestion: {question}"
  # For the others, whose answers stop at the line's end.
  base: "Q: {question}\nA:"
  # A system message. Null leaves the template's own.
  system: null
  # Few-shot examples, as {question, answer}.
  examples: []
  # Whether a model that can think does so. The answer is sought after the thinking.
  thinking: false

# An instruct model that grades in place of the rules, written like an entry of `models`.
judge: null
# An instruct model that marks the exact tokens in place of the rules.
marker: null

# Any of mlp, attention and residual. The first draws the figure.
sites: [mlp]
# Any of exact_answer, before_exact_answer and last_token. The first draws the figure.
positions: [exact_answer]
# before_softmax masks the exact tokens; after_softmax zeroes their weights.
knockout: before_softmax

probe:
  # The inverse penalty of the plain and shuffled probes.
  C: 1.0
  # Those that the tuned probe chooses from, inside its training folds.
  tuned_C: [0.0001, 0.001, 0.003, 0.01, 0.1]
# The layer that the report's sentences and the study rest on, as a share of the depth.
reference_depth: 0.7
# The other layer, at which groups are fixed for the controls.
grouping_depth: 0.5
# Saliency takes gradients, so it is measured on at most this many samples of a pair.
saliency_samples: 500
# Put before the prompt to measure how often the model says that it does not know.
abstain: "If you do not know the answer, say \"I don't know\"."
# Whether `detect` also trains Pathway Reweighting, which is slow.
reweighting: false

chart:
  # Of one panel, in pixels.
  width: 320
  height: 220
  # The most panels in a row.
  columns: 3
# Further figures for the target `panels`, as {name, models}.
panels: []

# Questions in one model job: the most that a killed job loses.
shard_size: 1000
# Tokens in one forward pass. Null sizes it from the free memory.
batch_tokens: null
# The memory of one of the cluster's GPUs, from which a job's number of GPUs follows.
gpu_gb: 80
