/** Moving a scheme onto a square grid, with every arrow one step long. */

const DIRECTIONS = [
  [1, 0],
  [0, 1],
  [-1, 0],
  [0, -1],
];
const apart = (p, q) => Math.abs(p.x - q.x) + Math.abs(p.y - q.y);

/**
 * Places near `points`, or null where none are found, as for a cycle of three. `d` has the steps between states.
 *
 * States join one at a time, each in the free direction nearest to its own. Dead ends come last: open ones prefer to
 * hang down, and shut ones to lie level.
 */
export function onGrid(points, d, open) {
  const neighbours = d.map((row) => row.flatMap((value, j) => (value === 1 ? [j] : [])));
  const first = neighbours.findIndex((some) => some.length > 1);
  const grid = new Map([[Math.max(first, 0), { x: 0, y: 0 }]]);
  function move(i, j, [dx, dy]) {
    const along = dx * (points[j].x - points[i].x) + dy * (points[j].y - points[i].y);
    const merit = along + (neighbours[j].length > 1 ? 3 : 0.7 * (open[j] ? dy : Math.abs(dx)));
    return { j, merit, place: { x: grid.get(i).x + dx, y: grid.get(i).y + dy } };
  }
  const movesFrom = (i) =>
    neighbours[i].filter((j) => !grid.has(j)).flatMap((j) => DIRECTIONS.map((way) => move(i, j, way)));
  const fits = ({ j, place }) =>
    [...grid].every(([i, p]) => (d[i][j] === 1 ? apart(p, place) === 1 : apart(p, place) > 0));
  while (grid.size < points.length) {
    const best = [...grid.keys()]
      .flatMap(movesFrom)
      .sort((a, b) => b.merit - a.merit)
      .find(fits);
    if (!best) return null;
    grid.set(best.j, best.place);
  }
  return points.map((_, i) => grid.get(i));
}
