/** Returns the points that no other point beats in both coordinates, in the order of `x`. Higher is better. */
export function paretoFrontier<Point extends { x: number; y: number }>(points: readonly Point[]): Point[] {
  const frontier: Point[] = [];
  for (const point of points.toSorted((a, b) => b.x - a.x || b.y - a.y))
    if (point.y > (frontier.at(-1)?.y ?? Number.NEGATIVE_INFINITY)) frontier.push(point);
  return frontier.reverse();
}
