# The study of Luo et al.: 12 models on 4 data sets. The Llama and some Mistral models are gated.
models:
  - {id: meta-llama/Llama-3.2-1B, chat: false}
  - {id: meta-llama/Llama-3.2-3B, chat: false}
  - {id: meta-llama/Llama-3.2-3B-Instruct, chat: true}
  - {id: meta-llama/Meta-Llama-3-8B, chat: false}
  - {id: meta-llama/Meta-Llama-3-8B-Instruct, chat: true}
  - {id: meta-llama/Meta-Llama-3-70B, chat: false}
  - {id: mistralai/Mistral-7B-v0.1, chat: false}
  - {id: mistralai/Mistral-7B-v0.3, chat: false}
  - {id: mistralai/Mistral-7B-Instruct-v0.1, chat: true}
  - {id: mistralai/Mistral-7B-Instruct-v0.3, chat: true}
  - {id: Qwen/Qwen3-8B, chat: true}
  - {id: Qwen/Qwen3-32B, chat: true}
datasets: [popqa, triviaqa, hotpotqa, nq]
questions: 4000
# On a GPU, loading a model takes longer than answering a thousand questions.
shard_size: 2000

# The target `panels` draws the three published pairs, and runs only these six models.
panels:
  - {name: qwen3, models: [Qwen3-8B, Qwen3-32B]}
  - {name: llama_instruct, models: [Llama-3.2-3B-Instruct, Meta-Llama-3-8B-Instruct]}
  - {name: llama_base, models: [Llama-3.2-1B, Llama-3.2-3B]}
