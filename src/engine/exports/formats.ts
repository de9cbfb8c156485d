import type { ExportFormat } from './common/export-format.js';
import { stagesCsv } from './csv.js';
import { reportMarkdown } from './markdown/report.js';
import { perfettoTrace } from './perfetto/trace.js';
import { vllmResults } from './vllm.js';

/** The values of `report --format`. */
export const EXPORT_FORMATS: Record<string, ExportFormat> = {
  markdown: reportMarkdown,
  csv: stagesCsv,
  vllm: vllmResults,
  perfetto: perfettoTrace,
};
