# The study of Luo et al.: 12 models on 4 data sets. The Llama and some Mistral models are gated.
models:
  - meta-llama/Llama-3.2-1B
  - meta-llama/Llama-3.2-3B
  - meta-llama/Llama-3.2-3B-Instruct
  - meta-llama/Meta-Llama-3-8B
  - meta-llama/Meta-Llama-3-8B-Instruct
  - meta-llama/Meta-Llama-3-70B
  - mistralai/Mistral-7B-v0.1
  - mistralai/Mistral-7B-v0.3
  - mistralai/Mistral-7B-Instruct-v0.1
  - mistralai/Mistral-7B-Instruct-v0.3
  - Qwen/Qwen3-8B
  - Qwen/Qwen3-32B
datasets: [popqa, triviaqa, hotpotqa, nq]
questions: 4000
# On a GPU, loading a model takes longer than answering a thousand questions.
shard_size: 2000

# The target `panels` draws the three published pairs, and runs only these six models.
panels:
  - {name: qwen3, models: [Qwen3-8B, Qwen3-32B]}
  - {name: llama_instruct, models: [Llama-3.2-3B-Instruct, Meta-Llama-3-8B-Instruct]}
  - {name: llama_base, models: [Llama-3.2-1B, Llama-3.2-3B]}
