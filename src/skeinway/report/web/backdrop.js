// The night sky and the gridded ground, traced for each pixel so that they reach the horizon.

import { Mesh, PlaneGeometry, ShaderMaterial } from "three";

const VERTEX = `
  varying vec3 ray;
  void main() {
    vec3 seen = vec3(position.x / projectionMatrix[0][0], position.y / projectionMatrix[1][1], -1.0);
    ray = seen * mat3(viewMatrix);
    gl_Position = vec4(position.xy, 0.0, 1.0);
  }`;

const FRAGMENT = `
  uniform float cell;
  uniform float reach;
  uniform vec3 middle;
  varying vec3 ray;

  float lines(vec2 place) {
    vec2 width = max(fwidth(place), 1e-6);
    vec2 line = 1.0 - min(abs(fract(place - 0.5) - 0.5) / width, 1.0);
    line *= 1.0 - smoothstep(0.05, 0.3, width);
    return max(line.x, line.y);
  }

  void main() {
    float rise = normalize(ray).z;
    vec3 haze = vec3(0.075, 0.105, 0.18);
    vec3 sky = mix(haze, vec3(0.014, 0.02, 0.045), sqrt(smoothstep(0.0, 0.4, rise)));
    vec2 place = cameraPosition.xy + ray.xy * cameraPosition.z / max(-ray.z, 1e-5);
    float light = exp(-pow(distance(place, middle.xy) / reach, 2.0));
    float grid = 0.4 * lines(place / cell) + 0.6 * lines(place / (5.0 * cell));
    vec3 ground = vec3(0.022, 0.03, 0.052) + light * vec3(0.022, 0.03, 0.045);
    ground += light * grid * vec3(0.09, 0.12, 0.17);
    ground = mix(ground, haze * 0.7, exp(40.0 * min(rise, 0.0)));
    gl_FragColor = vec4(rise > 0.0 ? sky : ground, 1.0);
  }`;

export function backdrop(middle, size, cell) {
  const material = new ShaderMaterial({
    vertexShader: VERTEX,
    fragmentShader: FRAGMENT,
    uniforms: { cell: { value: cell }, reach: { value: size }, middle: { value: middle } },
    depthTest: false,
    depthWrite: false,
  });
  return Object.assign(new Mesh(new PlaneGeometry(2, 2), material), {
    frustumCulled: false,
    renderOrder: -1,
  });
}
