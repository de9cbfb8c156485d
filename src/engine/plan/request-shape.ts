import { inBatches } from '../datasets/batches.js';
import { withSyntheticImages } from '../datasets/images.js';
import type { RowLabels } from '../datasets/row-labels.js';
import { API_TRAITS } from '../protocol/apis.js';
import type { Dataset } from '../protocol/dataset.js';
import type { DataPlan, TargetPlan } from '../protocol/plan.js';
import { pluralize } from '../util/format.js';
import { OptionError } from './option-error.js';
import type { Settings } from './options.js';

const IMAGE_SIZE: [number, number] = [512, 512];

interface Prompts {
  dataset: Dataset;
  detected: string;
  /** Each row is a whole request already, with its own list of texts. */
  hasRequests?: boolean;
  labels?: RowLabels;
}

type Requests = Pick<DataPlan, 'detected' | 'batch_size' | 'images' | 'image_size'> & { dataset: Dataset };

/** Makes requests of prompts: it joins texts into batches, or adds synthetic images. */
export function asRequests(prompts: Prompts, settings: Settings, target: TargetPlan, seed: number): Requests {
  const { dataset, detected, hasRequests } = prompts;
  const { images, 'image-size': size = IMAGE_SIZE, 'batch-size': batchSize = 1 } = settings;
  if (images !== undefined) {
    return {
      dataset: withSyntheticImages(dataset, images, size, seed),
      detected: `${detected}, each with ${pluralize(images, 'synthetic image')} of ${size.join('x')} pixels`,
      images,
      image_size: size,
    };
  }
  if (target.kind !== 'openai' || !API_TRAITS[target.api].takesBatches) return { dataset, detected };
  if (hasRequests) return { dataset, detected, batch_size: settings['batch-size'] };
  if (batchSize > 1 && prompts.labels?.columns.length) {
    dataset.close();
    throw new OptionError(
      ['batch-size'],
      '--batch-size joins consecutive rows, which may differ in their group or model.\nLeave it out, and give each row its own list of texts.',
    );
  }
  const { needsQuery } = API_TRAITS[target.api];
  const batch = needsQuery ? `a query and ${pluralize(batchSize, 'document')}` : pluralize(batchSize, 'text');
  return {
    dataset: inBatches(dataset, batchSize, needsQuery),
    detected: `${detected}, ${batch} in each request`,
    batch_size: batchSize,
  };
}
