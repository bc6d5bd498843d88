# For `ros2 bag play`. A bag may have recorded this topic as volatile, and no tf listener would then hear it.
/tf_static:
  history: keep_all
  depth: 100
  reliability: reliable
  durability: transient_local
