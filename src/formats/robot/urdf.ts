// A robot's links and joints, with every joint at zero.
import { compose, fromRollPitchYaw, IDENTITY, type Pose, type Vec3 } from '../../geometry/pose.js';
import type { Log } from '../../log.js';
import type { Drive } from '../../sim/drive.js';
import type { Part } from '../../sim/entities.js';
import { Resources } from '../world/resources.js';
import { Tag } from '../world/xml.js';
import { driveOf, imuLinkOf, lidarsOf, type UrdfLidar } from './urdf-gazebo.js';
import { attributeNumbers, UrdfShapes } from './urdf-shapes.js';

export interface Joint {
  readonly parent: string;
  readonly child: string;
  readonly parentFromChild: Pose;
}

export interface RobotDescription {
  /** With any xacro expanded. */
  readonly xml: string;
  readonly root: string;
  readonly joints: readonly Joint[];
  readonly rootFromLinks: ReadonlyMap<string, Pose>;
  /** In the root's frame. */
  readonly parts: readonly Part[];
  readonly lidars: readonly UrdfLidar[];
  readonly imuLink?: string;
  readonly drive?: Drive;
}

function originOf(tag: Tag): Pose {
  const [position, angles] = ['xyz', 'rpy'].map(
    (name) => attributeNumbers(tag.find('origin'), name, [0, 0, 0]) as Vec3,
  );
  return { position, orientation: fromRollPitchYaw(...angles) };
}

function neededAttribute(tag: Tag, name: string): string {
  const value = tag.attribute(name);
  if (!value) throw tag.error(`has no ${name}`);
  return value;
}

function treeOf(robot: Tag): Pick<RobotDescription, 'root' | 'joints' | 'rootFromLinks'> {
  const links = new Set<string>();
  for (const link of robot.all('link')) {
    const name = neededAttribute(link, 'name');
    if (links.has(name)) throw link.error('is given twice');
    links.add(name);
  }
  const roots = new Set(links);
  const jointsBelow = new Map<string, Joint[]>([...links].map((name) => [name, []]));
  for (const joint of robot.all('joint')) {
    const [parent, child] = ['parent', 'child'].map((end) => {
      const name = neededAttribute(joint.need(end), 'link');
      if (!links.has(name)) throw joint.error(`names the link "${name}", which does not exist`);
      return name;
    });
    if (!roots.delete(child)) throw joint.error(`gives the link "${child}" a second parent`);
    jointsBelow.get(parent)?.push({ parent, child, parentFromChild: originOf(joint) });
  }
  if (roots.size !== 1) throw robot.error(`must have one root link, not ${[...roots].join(', ') || 'none'}`);
  const [root] = roots;
  const rootFromLinks = new Map([[root, IDENTITY]]);
  for (const [name, pose] of rootFromLinks) {
    for (const joint of jointsBelow.get(name) ?? [])
      rootFromLinks.set(joint.child, compose(pose, joint.parentFromChild));
  }
  if (rootFromLinks.size < links.size) throw robot.error('has joints that form a loop');
  return { root, joints: [...jointsBelow.values()].flat(), rootFromLinks };
}

export async function parseUrdf(
  robot: Tag,
  log: Log,
  resources = new Resources(robot.file),
): Promise<RobotDescription> {
  if (robot.name !== 'robot') throw robot.error('is not <robot>, so this is no URDF');
  const tree = treeOf(robot);
  const { rootFromLinks } = tree;
  const shapes = new UrdfShapes(resources, log);
  const parts: Part[] = [];
  for (const link of robot.all('link')) {
    const name = neededAttribute(link, 'name');
    // Collisions are mostly primitives, which need no package of meshes and are quick to trace.
    for (const shape of link.all(link.find('collision') ? 'collision' : 'visual')) {
      const mesh = await shapes.read(shape);
      const worldFromBody = compose(rootFromLinks.get(name) ?? IDENTITY, originOf(shape));
      if (mesh) parts.push({ name, mesh, worldFromBody, retro: 0 });
    }
  }
  const lidars = lidarsOf(robot, rootFromLinks);
  return { ...tree, xml: robot.xml, parts, lidars, imuLink: imuLinkOf(robot, rootFromLinks), drive: driveOf(robot) };
}

/** Takes a file, or the text itself, as launch files pass it to robot_state_publisher. */
export async function readUrdf(pathOrXml: string, xacroArgs: readonly string[], log: Log): Promise<RobotDescription> {
  const isXml = pathOrXml.trimStart().startsWith('<');
  return parseUrdf(isXml ? Tag.parsePlain(pathOrXml, 'urdf') : await Tag.read(pathOrXml, xacroArgs), log);
}
