// The ways to lay a world on the map.

/**
 * @typedef {object} Axes
 * @property {string} label
 * @property {Query} query
 * @property {(properties: Record<string, any>) => number[]} read NaN where an entity is nowhere.
 * @property {(x: number, y: number) => Record<string, unknown>} place
 */

/** @param {PropertyInfo} property @param {'xy' | 'xz'} plane @returns {Axes} */
function ofVector({ name, type }, plane) {
  const second = plane === 'xy' ? 1 : 2;
  return {
    label: `${name}: ${plane[0]}, ${plane[1]}`,
    query: { position: name, plane },
    read: (properties) => [0, second].map((i) => (Array.isArray(properties[name]) ? Number(properties[name][i]) : NaN)),
    place: (x, y) => ({ [name]: Object.assign(type === 'vec2' ? [x, 0] : [x, 0, 0], { [second]: y }) }),
  };
}

/** @param {string} second @returns {Axes} */
function ofNumbers(second) {
  return {
    label: `x, ${second}`,
    query: { x: 'x', y: second },
    read: (properties) => [Number(properties.x), Number(properties[second])],
    place: (x, y) => ({ x: Math.round(x), [second]: Math.round(y) }),
  };
}

/**
 * The likeliest first.
 * @param {Schema} schema
 */
export function axesOf({ properties }) {
  const numbers = properties.filter(({ type }) => /^(u?int\d+|float|double)$/.test(type)).map(({ name }) => name);
  const vectors = properties.filter(({ type }) => ['vec2', 'vec3', 'dvec3'].includes(type));
  /** @param {PropertyInfo} vector */
  const planes = (vector) => [ofVector(vector, 'xy'), ...(vector.type !== 'vec2' ? [ofVector(vector, 'xz')] : [])];
  return [
    ...vectors.filter(({ name }) => name === 'position').flatMap(planes),
    ...['y', 'z'].filter((name) => numbers.includes('x') && numbers.includes(name)).map(ofNumbers),
    ...vectors.filter(({ name }) => name !== 'position').flatMap(planes),
  ];
}
