/** Where messages for the user go: stderr on the command line, rosout under ROS. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}
