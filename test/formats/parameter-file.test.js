import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesNode, readParameterFile } from '../../dist/formats/parameter-file.js';
import { overridesFor, readRosArguments } from '../../dist/runtime/ros/arguments.js';
import { scratchFolder } from '../support/environment.js';

function file(text) {
  const path = join(scratchFolder(), 'params.yaml');
  writeFileSync(path, text);
  return path;
}

describe('parameter files', () => {
  it('match node names as ROS does', () => {
    const patterns = ['/**', '/*', 'amcl', '/a/amcl', '/*/amcl', '/**/amcl', '/a/**', '/a/*/amcl', '/amc'];
    const matching = (name) => patterns.filter((pattern) => namesNode(pattern, name));
    assert.deepEqual(matching('/amcl'), ['/**', '/*', 'amcl', '/**/amcl']);
    assert.deepEqual(matching('/a/amcl'), ['/**', '/a/amcl', '/*/amcl', '/**/amcl', '/a/**']);
    assert.deepEqual(matching('/a/b/amcl'), ['/**', '/**/amcl', '/a/**', '/a/*/amcl']);
  });

  it('give dotted names from nested namespaces and nested values, later sections winning', async () => {
    const path = file(`
/**: {ros__parameters: {a: 1, b: 1}}
robot:
  localizer:
    ros__parameters: {b: 30., initial_pose: {x: 1, y: -2.5e-1}, on: True, list: [1, 2]}
localizer: {ros__parameters: {a: 9}}`);
    const expected = { a: 1, b: 30, 'initial_pose.x': 1, 'initial_pose.y': -0.25, on: true, list: [1, 2] };
    assert.deepEqual(await readParameterFile(path, '/robot/localizer'), expected);
  });

  it('may come from launch or from Windows, and repeat a key', async () => {
    const path = file('\ufeff/**:\r\n  ros__parameters:\r\n    a: 1\r\n    a: !!python/tuple\r\n    - 1.0e-05\r\n');
    assert.deepEqual(await readParameterFile(path, '/localizer'), { a: [1e-5] });
  });

  it('are refused in one line that names the file and the cause', async () => {
    for (const [text, cause] of [
      ['localizer:\n  a: 1', /"a" must stand under a node name/],
      ['localizer:\n  ros_parameters:\n    a: 1', /"ros__parameters:"/],
      ['ros__parameters:\n  a: 1', /must stand under a node name/],
      ['other: {ros__parameters: {a: 1}}', /no section applies to the node \/localizer/],
      ['a: [1', /not valid YAML.* line 1/],
      ['just text', /not a ROS 2 parameter file/],
    ]) {
      const path = file(text);
      const isClear = ({ message }) => message.startsWith(path) && cause.test(message) && !message.includes('\n');
      await assert.rejects(readParameterFile(path, '/localizer'), isClear, text);
    }
  });
});

describe('parameters on a ROS command line', () => {
  it('apply in the order given, and are kept from rcl', async () => {
    const path = file('/r/localizer: {ros__parameters: {a: 2, b: 2}}');
    const argv = `--ros-args -p a:=1 -r __ns:=/r --params-file ${path} -p b:=[3,4] -p c:= -p other:a:=5 -p d:=x:y`;
    const args = await readRosArguments(argv.split(' '));
    assert.deepEqual(args.forRcl, ['--ros-args', '-r', '__ns:=/r']);
    assert.deepEqual(overridesFor(args, '/r/localizer', { warn: assert.fail }), { a: 2, b: [3, 4], c: '', d: 'x:y' });
  });

  it('warn of a file that is for other nodes', async () => {
    const warnings = [];
    const args = await readRosArguments(['--ros-args', '--params-file', file('localizer: {ros__parameters: {a: 2}}')]);
    assert.deepEqual(overridesFor(args, '/r/localizer', { warn: (line) => warnings.push(line) }), {});
    assert.match(warnings[0], /no section applies to the node \/r\/localizer/);
  });

  it('are refused when mistyped', async () => {
    await assert.rejects(readRosArguments(['map_file:=a.yaml']), /write --ros-args -p name:=value/);
    await assert.rejects(readRosArguments(['--ros-args', '-p', 'a=1']), /name:=value/);
    await assert.rejects(readRosArguments(['--ros-args', '-p']), /needs a value/);
  });
});
