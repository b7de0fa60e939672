// The parts of three.js that the report uses. `make three` bundles them into three.min.js.
export {
  AdditiveBlending, Box3, BufferAttribute, BufferGeometry, ColorManagement, DoubleSide,
  LineBasicMaterial, LineSegments, LinearSRGBColorSpace, Mesh, PerspectiveCamera,
  PlaneGeometry, Points, Scene, ShaderMaterial, Vector3, WebGLRenderer,
} from "three";
export { OrbitControls } from "three/addons/controls/OrbitControls.js";
export { Line2 } from "three/addons/lines/Line2.js";
export { LineGeometry } from "three/addons/lines/LineGeometry.js";
export { LineMaterial } from "three/addons/lines/LineMaterial.js";
