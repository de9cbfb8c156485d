// A saved summary may have been edited, so every key that a comparison reads is checked. Other keys pass through.
import * as v from 'valibot';
import { CAPABILITIES } from '../protocol/capabilities.js';
import { STATISTICS } from '../protocol/figure-keys.js';
import { OUTCOMES } from '../protocol/report.js';

const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const measured = v.nullable(amount);
const texts = v.array(v.string());

const distribution = v.looseObject({ count: amount, ...v.entriesFromList(STATISTICS, measured) });

const load = v.variant('mode', [
  v.looseObject({ mode: v.literal('concurrency'), concurrency: amount }),
  v.looseObject({
    mode: v.literal('rate'),
    rate: amount,
    arrival: v.picklist(['poisson', 'constant', 'gamma']),
    burstiness: v.optional(amount),
    concurrency: measured,
  }),
  v.looseObject({ mode: v.literal('replay'), speed: amount, concurrency: measured }),
  v.looseObject({ mode: v.picklist(['gpu-pool', 'burst', 'schedule']), concurrency: measured }),
]);

const maxLoad = v.nullable(
  v.looseObject({
    method: v.optional(v.picklist(['search', 'ramp'])),
    knob: v.picklist(['concurrency', 'rate']),
    ...v.entriesFromList(['value', 'stage', 'missed_value', 'missed_stage'], measured),
    complete: v.boolean(),
  }),
);

/** The whole report and each of its stages have these keys. */
const part = {
  samples: v.looseObject(v.entriesFromList(['issued', 'completed', 'failed'], amount)),
  tokens: v.looseObject({
    input: measured,
    output: measured,
    source: v.nullable(v.pipe(v.string(), v.regex(/^\w+$/))),
    cache_hit_rate: v.optional(measured),
  }),
  throughput: v.looseObject({
    ...v.entriesFromList(['samples_per_s', 'output_tokens_per_s', 'goodput_per_s'], measured),
    ...v.entriesFromList(['inputs_per_s', 'input_tokens_per_s'], v.optional(measured)),
  }),
  ...v.entriesFromList(['ttft_ms', 'tpot_ms', 'itl_ms', 'latency_ms'], distribution),
  slo: v.nullable(
    v.looseObject({
      bounds: texts,
      met: v.boolean(),
      gates: v.array(v.looseObject({ bound: v.string(), met: v.boolean() })),
      missed_bounds: v.optional(texts),
    }),
  ),
  gpus: v.array(v.looseObject({ workers: texts })),
  servers: v.array(v.unknown()),
  efficiency: v.nullish(
    v.looseObject({
      per: v.picklist(['gpu', 'worker']),
      count: v.pipe(amount, v.integer(), v.maxValue(1e6)),
      gpu_price: measured,
    }),
  ),
};

export const summarySchema: v.GenericSchema = v.looseObject({
  format: v.literal(1),
  session: v.string(),
  outcome: v.picklist(OUTCOMES),
  model: v.nullable(v.string()),
  target: v.optional(v.picklist(Object.keys(CAPABILITIES))),
  simulated: v.boolean(),
  ...part,
  stages: v.array(v.looseObject({ stage: amount, config: v.optional(measured), load, ...part })),
  configs: v.optional(
    v.array(v.looseObject({ config: amount, params: v.record(v.string(), v.string()), max_load: maxLoad })),
  ),
  best: v.nullish(v.looseObject({ config: amount, stage: amount })),
  max_load: maxLoad,
  warnings: v.array(v.looseObject({ code: v.string(), message: v.string() })),
});
