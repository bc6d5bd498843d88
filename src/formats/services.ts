// The ROS 2 services that scanlock offers, as plain objects with their ROS field names.
import type { Header, PoseMessage, PoseStamped, PoseWithCovarianceStamped, Twist } from './messages.js';

type Nothing = Record<string, never>;

/** simulation_interfaces/msg/Result. */
export interface Outcome {
  result: { result: number; error_message: string };
}

export interface EntityState {
  header: Header;
  pose: PoseMessage;
  twist: Twist;
}

export interface Resource {
  uri: string;
  resource_string: string;
}

/** Fields that are optional here belong to only one major version of their package. */
export interface Services {
  'nav2_msgs/srv/SetInitialPose': { request: { pose: PoseWithCovarianceStamped }; reply: void };
  'simulation_interfaces/srv/DeleteEntity': { request: { entity: string }; reply: Outcome };
  'simulation_interfaces/srv/GetEntities': {
    request: {
      filters: { filter: string; categories: unknown[]; tags: { tags: string[] }; bounds: { type: number } };
    };
    reply: Outcome & { entities?: string[] };
  };
  'simulation_interfaces/srv/GetEntityState': { request: { entity: string }; reply: Outcome & { state?: EntityState } };
  'simulation_interfaces/srv/GetSimulationState': { request: Nothing; reply: Outcome & { state?: { state: number } } };
  'simulation_interfaces/srv/GetSimulatorFeatures': {
    request: Nothing;
    reply: { features: { features: number[]; spawn_formats: string[]; custom_info: string } };
  };
  'simulation_interfaces/srv/ResetSimulation': { request: { scope: number }; reply: Outcome };
  'simulation_interfaces/srv/SetEntityState': {
    request: { entity: string; state: EntityState; set_pose?: boolean; set_twist?: boolean };
    reply: Outcome;
  };
  'simulation_interfaces/srv/SetSimulationState': { request: { state: { state: number } }; reply: Outcome };
  'simulation_interfaces/srv/SpawnEntity': {
    request: Partial<Resource> & {
      name: string;
      allow_renaming: boolean;
      entity_resource?: Resource;
      initial_pose: PoseStamped;
    };
    reply: Outcome & { entity_name?: string };
  };
  'simulation_interfaces/srv/StepSimulation': { request: { steps: number | bigint }; reply: Outcome };
  'std_srvs/srv/Empty': { request: Nothing; reply: void };
  'std_srvs/srv/Trigger': { request: Nothing; reply: { success: boolean; message: string } };
}

export type ServiceType = keyof Services;
export type ServiceHandler<Type extends ServiceType> = (
  request: Services[Type]['request'],
) => Services[Type]['reply'] | Promise<Services[Type]['reply']>;
