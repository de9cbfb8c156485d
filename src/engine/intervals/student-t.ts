/** Returns the two-sided critical value of Student's t at `alpha`. Degrees of freedom are rounded down. */
export function criticalT(alpha: number, freedom: number): number {
  const whole = Math.max(1, Math.floor(freedom + 1e-9));
  let [low, high] = [0, Math.PI / 2];
  for (let step = 0; step < 50; step++) {
    const middle = (low + high) / 2;
    if (chanceWithin(middle, whole) < 1 - alpha) low = middle;
    else high = middle;
  }
  return Math.sqrt(whole) * Math.tan(high);
}

/** For whole degrees of freedom this is a finite series in the angle whose tangent is t / √freedom. */
function chanceWithin(angle: number, freedom: number): number {
  const odd = freedom % 2;
  const cosine = Math.cos(angle);
  let sum = 0;
  for (let power = odd, term = cosine ** odd; power <= freedom - 2; power += 2) {
    sum += term;
    term *= (cosine ** 2 * (power + 1)) / (power + 2);
  }
  return odd ? (2 / Math.PI) * (angle + Math.sin(angle) * sum) : Math.sin(angle) * sum;
}
