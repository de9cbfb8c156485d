description: SGLang; --model is a Hugging Face name or a folder
command:
  [
    python3,
    -m,
    sglang.launch_server,
    --model-path,
    "{model}",
    --host,
    127.0.0.1,
    --port,
    "{port}",
    --tensor-parallel-size,
    "{total_gpu_count}",
    --enable-metrics,
    --enable-cache-report,
  ]
ready-timeout: 30m
multi-node-args: [--nnodes, "{nnodes}", --node-rank, "{node_rank}", --dist-init-addr, "{head_host}:{head_port}"]
