/** SQLite takes only so many values in one query. */
const VALUES_PER_QUERY = 500;

/** Splits a list into parts that each fit one query. */
export function inBatches<Value>(values: Value[]): Value[][] {
  return Array.from({ length: Math.ceil(values.length / VALUES_PER_QUERY) }, (_, index) =>
    values.slice(index * VALUES_PER_QUERY, (index + 1) * VALUES_PER_QUERY),
  );
}
