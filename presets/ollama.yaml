description: Ollama; --model is a model that you have already pulled
command: [ollama, serve]
env:
  - "OLLAMA_HOST=127.0.0.1:{port}"
  # The default serves one request at a time. Some model families are served that way whatever is set here.
  - OLLAMA_NUM_PARALLEL=4
  # The default unloads the model after five idle minutes, such as during a hold.
  - OLLAMA_KEEP_ALIVE=-1
  # A starting server would delete unfinished downloads from the store that it shares with others.
  - OLLAMA_NOPRUNE=1
  # Vulkan ignores CUDA_VISIBLE_DEVICES, so it could reach another worker's GPUs.
  - OLLAMA_VULKAN=0
ready-timeout: 5m
