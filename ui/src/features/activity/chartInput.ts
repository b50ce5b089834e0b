import type { CallFilter } from "@/api/generated";

export const getChartInput = (filter: CallFilter) => ({ filter, buckets: 60 });
