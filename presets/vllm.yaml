description: vLLM; --model is a Hugging Face name or a folder
command:
  [
    vllm,
    serve,
    "{model}",
    --host,
    127.0.0.1,
    --port,
    "{port}",
    --tensor-parallel-size,
    "{gpu_count}",
    --enable-prompt-tokens-details,
  ]
env:
  # With several GPUs, vLLM dies after a pause longer than this. Its default is five minutes.
  - VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS=604800
ready-timeout: 30m
# With --nodes-per-worker, tensors are split within each node, and layers between the nodes.
multi-node-args:
  [
    --pipeline-parallel-size,
    "{nnodes}",
    --nnodes,
    "{nnodes}",
    --node-rank,
    "{node_rank}",
    --master-addr,
    "{head_host}",
    --master-port,
    "{head_port}",
  ]
follower-args: [--headless]
